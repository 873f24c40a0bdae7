"""Mention vectors on top of a document encoder, and the heads that read one mention."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from coref_cnn.features.catalogue import FeatureSet
from coref_cnn.features.mention_types import MENTION_TYPES
from coref_cnn.features.mentions import Mentions
from coref_cnn.nn.layers import Categories, Dropout
from coref_cnn.nn.parts import Embedder, Encoded
from coref_cnn.nn.tensors import Bags, Columns, take, tensor

LEXICAL = 64  # a mention vector ends with a unit vector of this size, from its words' frozen vectors
_STATES = 4  # first, last, head and mean
_NUMBER_GAIN = 4  # lets a few numbers be heard beside hundreds of channels
_SINGLETON_HIDDEN = 64


class MentionInputs(NamedTuple):
    landmarks: Tensor  # [mentions, 3]: the first, last and head tokens
    tokens: Bags
    numbers: Columns
    categories: Columns


class SpanEmbedder(Embedder):
    def __init__(
        self, numbers: FeatureSet, categories: FeatureSet, dimension: int, channels: int, size: int, dropout: float
    ) -> None:
        super().__init__()
        self.number_features, self.category_features, self.size = numbers, categories, size + LEXICAL
        self.span = nn.Linear(_STATES * channels + len(numbers), size)
        self.categories = Categories(categories.sizes, size)
        self.lexical = nn.Linear(dimension, LEXICAL, bias=False)
        nn.init.orthogonal_(self.lexical.weight)
        self.dropout = Dropout(dropout)

    def inputs(self, mentions: Mentions, stretch: slice) -> MentionInputs:
        start, end = mentions.start - stretch.start, mentions.stop - stretch.start
        head = np.minimum(mentions.head - stretch.start, end - 1)
        return MentionInputs(
            tensor(np.array([start, end - 1, head]).T),
            Bags.of_spans(start, end),
            Columns.of(self.number_features, mentions),
            Columns.of(self.category_features, mentions),
        )

    def forward(self, encoded: Encoded, inputs: MentionInputs) -> Tensor:  # [mentions, size + LEXICAL]
        landmarks = take(encoded.states, inputs.landmarks).flatten(1)  # [mentions, 3 * channels]
        mean = inputs.tokens.means(encoded.states)  # [mentions, channels]
        span = self.span(torch.cat([landmarks, mean, inputs.numbers.values * _NUMBER_GAIN], dim=1))
        meaning = F.gelu(span + self.categories(inputs.categories))  # [mentions, size]
        head = take(encoded.vectors, inputs.landmarks[:, -1])
        lexical = self.lexical(inputs.tokens.means(encoded.vectors) + head)  # [mentions, LEXICAL]
        return torch.cat([self.dropout(meaning), F.normalize(lexical)], dim=1)


def singleton_head(size: int) -> nn.Module:
    """The logit that a mention is coreferent with some other."""
    return nn.Sequential(nn.Linear(size, _SINGLETON_HIDDEN), nn.ReLU(), nn.Linear(_SINGLETON_HIDDEN, 1), nn.Flatten(0))


def type_head(size: int) -> nn.Module:
    """A logit for each of MENTION_TYPES."""
    return nn.Linear(size, len(MENTION_TYPES))
