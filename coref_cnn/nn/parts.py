"""What a network expects of its modules.

Each has two steps. `inputs` makes features from words, mentions or pairs, as tensors on the CPU; the network moves
them to its device. `forward` takes and returns only tensors.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from coref_cnn.common.arrays import Array
from coref_cnn.config.settings import Training
from coref_cnn.features.candidates import Pairs
from coref_cnn.features.mentions import Mentions
from coref_cnn.features.words import Words
from coref_cnn.nn.tensors import tensor

IMPOSSIBLE = -1e4  # the logit of a padding cell


class Encoded(NamedTuple):
    """A stretch of a batch's tokens."""

    vectors: Tensor  # [tokens, dimension], frozen
    states: Tensor  # [tokens, channels], in context


class PairScores(NamedTuple):
    pairs: Pairs
    logits: Tensor  # [anaphors, candidates]; "no antecedent" has logit 0

    def of_anaphors(self, wanted: Array) -> "PairScores":
        """`wanted` is a mask of all the mentions."""
        pairs, rows = self.pairs, wanted[self.pairs.anaphors]
        kept = Pairs(pairs.mentions, pairs.anaphors[rows], pairs.antecedents[rows])
        return PairScores(kept, self.logits[tensor(rows, self.logits)])

    def of_antecedents(self, wanted: Array) -> "PairScores":
        """The other cells become padding."""
        kept = self.pairs.where(wanted[self.pairs.antecedents])
        return PairScores(kept, torch.where(tensor(kept.valid, self.logits), self.logits, IMPOSSIBLE))


class PairPlaces(NamedTuple):
    """A block of pairs uses few of a book's mentions, so a linker first takes those."""

    involved: Tensor  # rows of the mention vectors
    anaphors: Tensor  # [anaphors]: places in `involved`
    antecedents: Tensor  # [anaphors, candidates]: places in `involved`
    valid: Tensor  # [anaphors, candidates]: false for padding

    @staticmethod
    def of(pairs: Pairs) -> "PairPlaces":
        return PairPlaces(*map(tensor, (*pairs.involved, pairs.valid)))

    def as_table(self, logits: Tensor) -> Tensor:  # [valid pairs] -> [anaphors, candidates]
        return logits.new_full(self.valid.shape, IMPOSSIBLE).masked_scatter(self.valid, logits)


class ParameterGroup(NamedTuple):
    weights: list[nn.Parameter]
    learning_rate: float


class Part(nn.Module):
    """A module, at any depth of a network, that has a say in how it is trained or saved."""

    def parameter_groups(self, training: Training) -> list[ParameterGroup]:
        """Its weights that learn at another rate than `training.learning_rate`."""
        return []

    @property
    def pinned_weights(self) -> list[nn.Parameter]:
        """Those that come from elsewhere, and are neither trained nor saved."""
        return []

    @property
    def pretrained_modules(self) -> list[nn.Module]:
        """Those whose form `settle` chooses. The network packs the linear layers of all others."""
        return []

    def files(self) -> dict[str, bytes]:
        """What the model folder must hold beside the weights, by file name."""
        return {}

    def settle(self, training: bool) -> None:
        """Take the fastest form for the device that the weights are on. Unless `training`, that is final."""


class Encoder(Part):
    """forward(inputs) -> Encoded. No passage may see another."""

    dimension: int  # of Encoded.vectors

    def inputs(self, words: Words, stretch: slice) -> Any:
        raise NotImplementedError


class Embedder(Part):
    """forward(Encoded, inputs) -> [mentions, size]"""

    def inputs(self, mentions: Mentions, stretch: slice) -> Any:
        """The mentions start within the stretch that was encoded."""
        raise NotImplementedError


class Linker(Part):
    """forward([mentions, size], inputs) -> logits [anaphors, candidates], IMPOSSIBLE for padding"""

    fitted: Mapping[str, Array] = {}  # what it has learned other than by gradients; saved as it is

    def inputs(self, pairs: Pairs) -> Any:
        raise NotImplementedError

    def refine(self, vectors: Tensor, scores: PairScores) -> list[PairScores]:
        """The scores of any further stages."""
        return []
