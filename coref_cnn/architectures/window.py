"""The network of Auliarachman and Purwarianti: CNNs over a mention's words and its two contexts, and towers."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, ClassVar, Literal, NamedTuple

import numpy as np
import torch
from msgspec import Meta
from torch import Tensor, nn
from torch.nn import functional as F

from coref_cnn.common.errors import CorefError
from coref_cnn.config.settings import Rate, Size, Sizes
from coref_cnn.features.candidates import Pairs
from coref_cnn.features.catalogue import Catalogue, FeatureSet
from coref_cnn.features.mention_features import MENTION_NUMBERS
from coref_cnn.features.mentions import Mentions
from coref_cnn.features.pair_numbers import PAIR_NUMBERS
from coref_cnn.nn.architecture import Architecture, Blueprint, IdleRule, Saved
from coref_cnn.nn.layers import Dropout, he_linear, tower
from coref_cnn.nn.parts import Embedder, Encoded, Linker, PairPlaces
from coref_cnn.nn.precision import low_precision
from coref_cnn.nn.tensors import Columns, pad_rows, take, tensor
from coref_cnn.nn.word_vectors import FrozenVectors
from coref_cnn.vectors.table import VectorTable

_WIDE = 128  # in narrower layers, converting to bfloat16 costs more than it saves
# Outputs start at the log odds of their classes in news: one pair in 80 corefers, and one mention in 6.
_LINK_PRIOR, _COREFERENT_PRIOR = -4.4, -1.6
_HALF_GAIN = 0.5**0.5  # the sum of two halves has the variance of one layer


class WindowModel(Architecture, frozen=True, tag="window"):
    words: bool
    context: bool
    mention_features: bool
    pair_features: bool
    tokens: Size
    filters: Size
    widths: Sizes
    convolutions: Annotated[int, Meta(ge=1, le=64)]
    input_tower: Sizes
    group_tower: Sizes
    final_tower: Sizes
    separate_contexts: bool
    equal_lengths: bool
    vector_scale: Annotated[float, Meta(gt=0, le=10)]
    dropout: Rate
    word_dropout: Rate
    vector_dropout: Rate
    filter_dropout: Rate

    catalogues: ClassVar[Mapping[str, Catalogue]] = {"mention": MENTION_NUMBERS, "pair": PAIR_NUMBERS}
    uses: ClassVar[tuple[str, ...]] = ("model", "singleton_model")
    adjustable: ClassVar[tuple[str, ...]] = ("dropout", "word_dropout", "vector_dropout", "filter_dropout")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.group_sizes or self.pair_features):
            raise ValueError("at least one feature group must be on")
        if self.convolutions * (max(self.widths) - 1) >= self.tokens:
            raise ValueError("the convolutions are wider than their input of `tokens` words")

    @property
    def group_sizes(self) -> list[int]:
        """The width of each feature group that is on, in one mention's vector."""
        size = self.input_tower[-1]
        contexts = [size, size] if self.separate_contexts else [2 * size]
        return [size] * self.words + contexts * self.context + [size] * self.mention_features

    def modules(self, blueprint: Blueprint, table: VectorTable | None, saved: Saved | None) -> dict[str, nn.Module]:
        assert table is not None
        links = "link" in blueprint.tasks
        if not links and not self.group_sizes:
            raise CorefError("the singleton classifier needs words, context or mention_features")
        embedder = WindowEmbedder(self, table.dimension, blueprint.mention_numbers(), roles=2 if links else 1)
        head = {"linker": WindowLinker(self)} if links else {"singletons": WindowSingletonHead(self)}
        return {"encoder": FrozenVectors(table), "embedder": embedder, **head}

    @property
    def default_vectors(self) -> Literal["pinned"]:
        return "pinned"

    @property
    def recipe(self) -> str:
        return "wu_ma" if self.name == "wu_ma" else "proposed"

    def idle_rules(self) -> Iterator[IdleRule]:
        of_words = "tokens filters widths convolutions equal_lengths vector_scale *_dropout"
        yield not (self.words or self.context), of_words, "no words are read"
        yield not self.context, "separate_contexts", "context is false"
        yield not self.mention_features, "features.mention", "mention_features is false"
        yield not self.pair_features, "features.pair", "pair_features is false"


def _tower(sizes: Sequence[int], dropout: float) -> nn.Sequential:
    """With dropout between its dense layers."""
    layers = tower(sizes)
    for place in range(1, len(layers) - 1, 2):
        layers[place] = nn.Sequential(layers[place], Dropout(dropout))
    return layers


class WindowCNN(nn.Module):
    """Windows overlap, so the first convolution multiplies each word by its filters once, and windows add those up."""

    def __init__(self, settings: WindowModel, dimension: int) -> None:
        super().__init__()
        self.widths, self.filters = settings.widths, settings.filters
        self.taps = nn.Linear(dimension, sum(self.widths) * self.filters, bias=False)
        nn.init.normal_(self.taps.weight, std=(2 / dimension / max(self.widths)) ** 0.5)
        self.bias = nn.Parameter(torch.zeros(len(self.widths), self.filters))
        self.stacks = nn.ModuleList(
            nn.ModuleList(he_linear(width * self.filters, self.filters) for _ in range(settings.convolutions - 1))
            for width in self.widths
        )
        self.dropout = Dropout(settings.filter_dropout)
        self.dense = tower([self.filters * len(self.widths), settings.input_tower[-1]])

    def forward(self, vectors: Tensor, windows: Tensor) -> Tensor:
        """`windows` [mentions, tokens] are rows of `vectors` [words, dimension]. Returns [mentions, size]."""
        return self.dense(self.dropout(self.pooled(vectors, windows)))

    def pooled(self, vectors: Tensor, windows: Tensor) -> Tensor:  # [mentions, widths * filters]
        with low_precision(vectors, self.training):
            products = self.taps(vectors).float().view(-1, self.filters)  # [words * taps, filters]
        pooled, taps = [], torch.arange(sum(self.widths), device=windows.device)
        for own_taps, bias, stack in zip(taps.split(list(self.widths)), self.bias, self.stacks, strict=True):
            width = len(own_taps)
            rows = windows.unfold(1, width, 1) * len(taps) + own_taps  # [mentions, positions, width]
            states = F.embedding_bag(rows.reshape(-1, width), products, mode="sum")
            states = states.view(len(windows), -1, self.filters) + bias  # [mentions, positions, filters]
            for layer in stack.children():
                length = states.shape[1] - width + 1
                states = states.relu()
                states = layer(torch.cat([states[:, tap : tap + length] for tap in range(width)], dim=2))
            pooled.append(states.amax(dim=1).relu())
        return torch.cat(pooled, dim=1)


class WindowInputs(NamedTuple):
    windows: dict[str, Tensor]  # for each CNN [mentions, tokens]: the stretch's tokens from 1, and 0 for padding
    numbers: Columns  # [mentions, features]


class WindowEmbedder(Embedder):
    """Encodes each mention once for each role that it can play. Antecedent and anaphor share no weights."""

    def __init__(self, settings: WindowModel, dimension: int, features: FeatureSet, roles: int) -> None:
        super().__init__()
        self.settings, self.tokens, self.features, self.roles = settings, settings.tokens, features, roles
        self.wide = settings.filters >= _WIDE
        self.dropout = Dropout(settings.vector_dropout)
        self.read = ("words",) * settings.words + ("before", "after") * settings.context
        self.cnns = nn.ModuleList(WindowCNN(settings, dimension) for _ in range(roles * len(self.read)))
        self.towers = nn.ModuleList(
            _tower([len(features), *settings.input_tower], settings.dropout)
            for _ in range(roles * settings.mention_features)
        )

    def inputs(self, mentions: Mentions, stretch: slice) -> WindowInputs:
        words = mentions.words
        first, stop = words.passage_starts[words.passage[mentions.start]], words.passage_end(mentions.start)
        edges = {
            "words": (mentions.start, mentions.stop),
            "before": (mentions.start - self.tokens, stop),
            "after": (mentions.end, stop),
        }
        windows = {}
        for name in self.read:
            start, limit = edges[name]
            tokens = start[:, None] + np.arange(self.tokens)
            inside = (tokens >= first[:, None]) & (tokens < limit[:, None])
            windows[name] = tensor((tokens - stretch.start + 1) * inside)
        return WindowInputs(windows, Columns.of(self.features, mentions))

    def forward(self, encoded: Encoded, inputs: WindowInputs) -> Tensor:  # [mentions, roles * sum(group_sizes)]
        vectors = self.padded_vectors(encoded)
        windows = [(vectors, pad_rows(inputs.windows[name])) for name in self.read]
        numbers = pad_rows(inputs.numbers.values)
        roles = [self.in_role(role, windows, numbers) for role in range(self.roles)]
        return torch.cat(roles, dim=1)[: len(inputs.numbers.values)]

    def padded_vectors(self, encoded: Encoded) -> Tensor:
        """What windows index: a row of zeros, then the tokens."""
        vectors, settings = encoded.vectors, self.settings
        if settings.equal_lengths:  # a word that is the mean of several rows would be shorter than a known one
            vectors = F.rms_norm(vectors, vectors.shape[1:])
        if self.training and settings.word_dropout:
            vectors = vectors * (torch.rand_like(vectors[:, :1]) >= settings.word_dropout)
        return pad_rows(F.pad(self.dropout(vectors) * settings.vector_scale, (0, 0, 1, 0)))

    def in_role(self, role: int, windows: list[tuple[Tensor, Tensor]], numbers: Tensor) -> Tensor:
        """From each CNN's vectors and windows, and the mention features, to [mentions, sum(group_sizes)]."""
        with low_precision(numbers, self.training and self.wide):
            parts = [self.cnns[role * len(windows) + index](*window) for index, window in enumerate(windows)]
            parts += [self.towers[role](numbers)] if self.towers else []
        return torch.cat([numbers[:, :0], *parts], dim=1)


def _final_tower(settings: WindowModel, groups: int, prior: float) -> nn.Sequential:
    """Its first place is empty, since saved weights are named by their places."""
    output = nn.Linear(settings.final_tower[-1], 1)
    nn.init.constant_(output.bias, prior)
    return nn.Sequential(nn.Identity(), _tower([groups, *settings.final_tower], settings.dropout), output)


class WindowSingletonHead(nn.Module):
    """The logit that a mention is coreferent with some other."""

    def __init__(self, settings: WindowModel) -> None:
        super().__init__()
        self.sizes = settings.group_sizes
        self.groups = nn.ModuleList(_tower([size, *settings.group_tower], settings.dropout) for size in self.sizes)
        self.final = _final_tower(settings, len(self.sizes) * settings.group_tower[-1], _COREFERENT_PRIOR)

    def forward(self, vectors: Tensor) -> Tensor:  # [mentions, sum(group_sizes)] -> [mentions]
        groups = [group(part) for group, part in zip(self.groups, vectors.split(self.sizes, dim=1), strict=True)]
        return self.final(torch.cat(groups, dim=1))[:, 0]


class WindowPairInputs(NamedTuple):
    places: PairPlaces
    anaphor: Tensor  # [valid pairs]: places among the involved mentions
    antecedent: Tensor
    numbers: Columns  # [valid pairs, features]


class WindowLinker(Linker):
    """A layer over two concatenated mentions is the sum of a layer over each, so that part runs once a mention."""

    def __init__(self, settings: WindowModel) -> None:
        super().__init__()
        self.sizes = settings.group_sizes
        self.features = settings.feature_set("pair")
        self.wide = settings.group_tower[0] >= _WIDE
        self.entries = nn.ModuleList(he_linear(size, settings.group_tower[0]) for size in self.sizes * 2)
        self.groups = nn.ModuleList(_tower(settings.group_tower, settings.dropout) for _ in self.sizes)
        self.dropout = Dropout(settings.dropout * (len(settings.group_tower) > 1))
        self.relation = (
            _tower([len(self.features), *settings.input_tower], settings.dropout) if settings.pair_features else None
        )
        width = len(self.sizes) * settings.group_tower[-1] + settings.pair_features * settings.input_tower[-1]
        self.final = _final_tower(settings, width, _LINK_PRIOR)

    def inputs(self, pairs: Pairs) -> WindowPairInputs:
        anaphor, antecedent = map(tensor, pairs.flat_places)
        return WindowPairInputs(PairPlaces.of(pairs), anaphor, antecedent, Columns.of(self.features, pairs.as_list()))

    def forward(self, vectors: Tensor, inputs: WindowPairInputs) -> Tensor:  # [anaphors, candidates]
        entered = self.enter(take(vectors, inputs.places.involved))  # each [involved, group_tower[0]]
        sides = [pad_rows(inputs.anaphor)] * len(self.sizes) + [pad_rows(inputs.antecedent)] * len(self.sizes)
        halves = [take(half, side) for half, side in zip(entered, sides, strict=True)]
        logits = self.combine(halves, pad_rows(inputs.numbers.values))
        return inputs.places.as_table(logits[: len(inputs.anaphor)])

    def enter(self, vectors: Tensor) -> list[Tensor]:
        """Each group's first layer: the anaphor's halves, then the antecedent's."""
        parts = vectors.split(self.sizes * 2, dim=1) if self.sizes else ()
        return [entry(part) * _HALF_GAIN for entry, part in zip(self.entries, parts, strict=True)]

    def combine(self, halves: list[Tensor], features: Tensor) -> Tensor:  # one row for each pair -> [pairs]
        sides = zip(self.groups, halves, halves[len(self.groups) :], strict=False)
        with low_precision(features, self.training and self.wide):
            parts = [group(self.dropout((anaphor + antecedent).relu_())) for group, anaphor, antecedent in sides]
            parts += [self.relation(features)] if self.relation else []
            hidden = self.final[:-1](torch.cat(parts, dim=1))
        return self.final[-1](hidden.float())[:, 0]
