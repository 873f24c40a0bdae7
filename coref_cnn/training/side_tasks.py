"""Further things to predict from token states. They shape the encoder, and are not part of the saved model."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor, nn
from torch.nn import functional as F

from coref_cnn.nn.precision import low_precision
from coref_cnn.nn.tensors import pad_rows, take, tensor
from coref_cnn.training.examples import STATE_SCALE, Example

_UNTAGGED = -100  # what cross_entropy ignores


class SideTasks(nn.Module):
    """Imitating a teacher's states, and tagging, where the examples have them."""

    def __init__(
        self, channels: int, teacher_channels: int, examples: Sequence[Example], state_weight: float, tag_weight: float
    ) -> None:
        super().__init__()
        self.state_weight, self.tag_weight = state_weight, tag_weight
        self.imitation = nn.Linear(channels, teacher_channels) if teacher_channels and state_weight else None
        tags = sorted({tag for example in examples for tag in example.tags or ()})
        self.classes = {tag: index for index, tag in enumerate(tags)}
        self.tagger = nn.Linear(channels, len(tags)) if tags else None

    def forward(self, states: Tensor, examples: Sequence[Example]) -> dict[str, Tensor]:
        losses = {}
        if self.imitation and (taught := [one.teacher_states for one in examples if one.teacher_states is not None]):
            sizes = [len(example.document.tokens) for example in examples]
            rows = np.flatnonzero(np.repeat([example.teacher_states is not None for example in examples], sizes))
            with low_precision(states, True):
                ours = self.imitation(pad_rows(take(states, tensor(rows, states))))[: len(rows)]
            theirs = tensor(np.concatenate(taught), states)
            error = F.mse_loss(ours.float(), theirs / STATE_SCALE, reduction="sum")
            losses["teacher_states"] = self.state_weight * error / theirs.shape[1]
        if self.tagger:
            tags = (tag for example in examples for tag in example.tags or [""] * len(example.document.tokens))
            targets = tensor(np.array([self.classes.get(tag, _UNTAGGED) for tag in tags]), states)
            losses["tags"] = self.tag_weight * F.cross_entropy(self.tagger(states), targets, reduction="sum")
        return losses
