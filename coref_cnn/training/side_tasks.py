"""Further things to predict from token states. They shape the encoder, and are not part of the saved model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from torch import Tensor, nn
from torch.nn import functional as F

from coref_cnn.nn.precision import low_precision
from coref_cnn.nn.tensors import pad_rows, take, tensor
from coref_cnn.training.examples import STATE_SCALE, Example

_UNTAGGED = -100  # what cross_entropy ignores


class SideTargets(NamedTuple):
    rows: Tensor | None  # the tokens that a teacher has read
    teacher_states: Tensor | None  # int8 [rows, the teacher's channels]
    tags: Tensor | None  # [tokens]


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

    def targets(self, examples: Sequence[Example]) -> SideTargets:
        rows = teacher_states = classes = None
        if self.imitation and (taught := [one.teacher_states for one in examples if one.teacher_states is not None]):
            sizes = [len(example.document.tokens) for example in examples]
            rows = tensor(np.flatnonzero(np.repeat([one.teacher_states is not None for one in examples], sizes)))
            teacher_states = tensor(np.concatenate(taught))
        if self.tagger:
            tags = (tag for example in examples for tag in example.tags or [""] * len(example.document.tokens))
            classes = tensor(np.array([self.classes.get(tag, _UNTAGGED) for tag in tags]))
        return SideTargets(rows, teacher_states, classes)

    def forward(self, states: Tensor, targets: SideTargets) -> dict[str, Tensor]:  # [tokens, channels] -> losses
        losses, (rows, theirs, tags) = {}, targets
        if self.imitation and rows is not None and theirs is not None:
            with low_precision(states, True):
                ours = self.imitation(pad_rows(take(states, rows)))[: len(rows)]
            error = F.mse_loss(ours.float(), theirs / STATE_SCALE, reduction="sum")
            losses["teacher_states"] = self.state_weight * error / theirs.shape[1]
        if self.tagger and tags is not None:
            losses["tags"] = self.tag_weight * F.cross_entropy(self.tagger(states), tags, reduction="sum")
        return losses
