"""What lies between two mentions. A word distance counts every token; a tally learns which to count, such as the
ends of clauses, quotation marks or other people. Running totals make that one subtraction for a pair.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from coref_cnn.common.arrays import Array
from coref_cnn.features.mentions import Mentions
from coref_cnn.nn.tensors import take, tensor

_FIRST_LOGITS = (-5.0, -1.0)  # at first, the tallies reach 1 after 150 tokens, down to 3


def landmarks_of(mentions: Mentions, heads: Array, stretch: slice) -> Tensor:  # [mentions, 3]
    """Where each mention's passage starts, where its head ends and where the passage ends, counted in the stretch."""
    words = mentions.words
    passage = words.passage[mentions.start]
    starts, ends = words.passage_starts[passage] - stretch.start, words.passage_starts[passage + 1] - stretch.start
    return tensor(np.stack([starts, heads + 1, ends], axis=1))


class Tallies(nn.Module):
    """For each mention, the totals of its passage up to its head, and then those after it."""

    def __init__(self, channels: int, count: int) -> None:
        super().__init__()
        self.step = nn.Linear(channels, count)
        self.step.bias.data = torch.linspace(*_FIRST_LOGITS, count)

    def forward(self, states: Tensor, landmarks: Tensor) -> Tensor:  # [tokens, channels] -> [mentions, 2 * count]
        totals = F.pad(self.step(states).float().sigmoid().cumsum(dim=0, dtype=torch.float64), (0, 0, 1, 0))
        return take(totals, landmarks).diff(dim=1).flatten(1).float()


def nearness(ours: Tensor, theirs: Tensor, same_passage: Tensor) -> Tensor:
    """From 1, where a tally counts nothing between the two, toward 0. Whole passages between are not counted.

    [anaphors, 2 * count], [anaphors, candidates, 2 * count], [anaphors, candidates] -> [anaphors, candidates, count]
    """
    (to_anaphor, _), (to_antecedent, after_antecedent) = ours[:, None].chunk(2, dim=2), theirs.chunk(2, dim=2)
    between = to_anaphor + torch.where(same_passage[..., None], -to_antecedent, after_antecedent)
    return between.clamp(min=0).neg().exp()
