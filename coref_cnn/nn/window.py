"""The network of Auliarachman and Purwarianti: CNNs over a mention's words and its two contexts, and towers."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from coref_cnn.features.candidates import Pairs
from coref_cnn.features.mentions import Mentions
from coref_cnn.features.pairs import PAPER_FEATURES, scaled_paper_features
from coref_cnn.nn.layers import (
    Dropout,
    Encoded,
    PairScores,
    as_table,
    convolve,
    he_linear,
    low_precision,
    pad_rows,
    take,
    tensor,
    tower,
)
from coref_cnn.settings import WindowModel

_VECTOR_SCALE = 0.25  # keeps the pooled filters on the scale of the binary features


def group_sizes(settings: WindowModel) -> list[int]:
    """The width of each feature group that is on, in one mention's vector."""
    size = settings.input_tower[-1]
    return [size] * settings.words + [2 * size] * settings.context + [size] * settings.mention_features


class WindowCNN(nn.Module):
    def __init__(self, settings: WindowModel, dimension: int) -> None:
        super().__init__()
        inputs = [dimension] + [settings.filters] * (settings.convolutions - 1)
        self.stacks = nn.ModuleList(
            nn.ModuleList(nn.Conv2d(size, settings.filters, (1, width)) for size in inputs) for width in settings.widths
        )
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
        self.dropout = Dropout(settings.dropout)
        self.dense = tower([settings.filters * len(settings.widths), settings.input_tower[-1]])

    def forward(self, windows: Tensor) -> Tensor:  # [mentions, tokens, dimension] -> [mentions, size]
        pooled = []
        for stack in self.stacks:
            states = windows
            for layer in stack.children():
                states = convolve(layer, states).relu()
            pooled.append(states.amax(dim=1))
        return self.dense(self.dropout(torch.cat(pooled, dim=1)))


class WindowEmbedder(nn.Module):
    """Encodes each mention once for each role that it can play. Antecedent and anaphor share no weights."""

    def __init__(self, settings: WindowModel, dimension: int, entity_types: tuple[str, ...], roles: int) -> None:
        super().__init__()
        self.settings, self.entity_types, self.roles = settings, entity_types, roles
        inputs = settings.words + 2 * settings.context
        self.cnns = nn.ModuleList(WindowCNN(settings, dimension) for _ in range(roles * inputs))
        self.towers = nn.ModuleList(
            tower([3 + len(entity_types), *settings.input_tower]) for _ in range(roles * settings.mention_features)
        )
        self.dropout = Dropout(settings.dropout)

    def inputs(self, encoded: Encoded, mentions: Mentions) -> tuple[list[Tensor], Tensor]:
        """The windows of word vectors, zero past the mention or the passage, and the mention features."""
        words, size = mentions.words, self.settings.tokens
        passage = words.passage[mentions.start]
        first, stop = words.passage_starts[passage], words.passage_starts[passage + 1]
        windows = [(mentions.start, np.minimum(mentions.end, stop))] * self.settings.words
        windows += [(mentions.start - size, stop), (mentions.end, stop)] * self.settings.context
        vectors = F.pad(encoded.vectors * _VECTOR_SCALE, (0, 0, 1, 0))
        gathered = []
        for start, limit in windows:
            tokens = start[:, None] + np.arange(size)
            inside = (tokens >= first[:, None]) & (tokens < limit[:, None])
            gathered.append(take(vectors, pad_rows((tokens - encoded.start + 1) * inside)))
        return gathered, tensor(pad_rows(mentions.paper_features(self.entity_types)), vectors)

    def encode(self, windows: list[Tensor], features: Tensor, role: int) -> Tensor:
        with low_precision(features, self.training):
            parts = [self.cnns[role * len(windows) + index](window) for index, window in enumerate(windows)]
            parts += [self.towers[role](features)] if self.towers else []
        return self.dropout(torch.cat([features[:, :0], *parts], dim=1))

    def forward(self, encoded: Encoded, mentions: Mentions) -> Tensor:  # [mentions, roles * sum(group_sizes)]
        windows, features = self.inputs(encoded, mentions)
        return torch.cat([self.encode(windows, features, role) for role in range(self.roles)], dim=1)[: len(mentions)]


def _final_tower(settings: WindowModel, groups: int) -> nn.Sequential:
    return nn.Sequential(
        Dropout(settings.dropout), tower([groups, *settings.final_tower]), nn.Linear(settings.final_tower[-1], 1)
    )


class WindowSingletonHead(nn.Module):
    """The logit that a mention is coreferent with some other."""

    def __init__(self, settings: WindowModel) -> None:
        super().__init__()
        self.sizes = group_sizes(settings)
        self.groups = nn.ModuleList(tower([size, *settings.group_tower]) for size in self.sizes)
        self.final = _final_tower(settings, len(self.sizes) * settings.group_tower[-1])

    def forward(self, vectors: Tensor) -> Tensor:
        groups = [group(part) for group, part in zip(self.groups, vectors.split(self.sizes, dim=1), strict=True)]
        return self.final(torch.cat(groups, dim=1))[:, 0]


class WindowLinker(nn.Module):
    """A layer over two concatenated mentions is the sum of a layer over each, so that part runs once a mention."""

    def __init__(self, settings: WindowModel) -> None:
        super().__init__()
        self.sizes = group_sizes(settings)
        self.entries = nn.ModuleList(he_linear(size, settings.group_tower[0]) for size in self.sizes * 2)
        self.groups = nn.ModuleList(tower(settings.group_tower) for _ in self.sizes)
        self.relation = tower([len(PAPER_FEATURES), *settings.input_tower]) if settings.pair_features else None
        width = len(self.sizes) * settings.group_tower[-1] + settings.pair_features * settings.input_tower[-1]
        self.final = _final_tower(settings, width)

    def enter(self, vectors: Tensor) -> list[Tensor]:
        """Each group's first layer: the anaphor's halves, then the antecedent's."""
        parts = vectors.split(self.sizes * 2, dim=1) if self.sizes else ()
        return [entry(part) * 0.5**0.5 for entry, part in zip(self.entries, parts, strict=True)]

    def combine(self, halves: list[Tensor], features: Tensor) -> Tensor:  # one row for each pair -> [pairs]
        with low_precision(features, self.training):
            parts = [group((halves[i] + halves[i + len(self.sizes)]).relu()) for i, group in enumerate(self.groups)]
            parts += [self.relation(features)] if self.relation else []
            hidden = self.final[:-1](torch.cat(parts, dim=1))
        return self.final[-1](hidden.float())[:, 0]

    def forward(self, vectors: Tensor, pairs: Pairs) -> PairScores:
        anaphor, antecedent = map(pad_rows, pairs.flat_places)
        entered = self.enter(take(vectors, pairs.involved[0]))
        halves = [take(half, anaphor if i < len(self.sizes) else antecedent) for i, half in enumerate(entered)]
        features = tensor(pad_rows(scaled_paper_features(pairs.mentions, *pairs.flat)), vectors)
        return as_table(self.combine(halves, features)[: len(pairs.flat[0])], pairs)
