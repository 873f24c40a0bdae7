"""A dilated CNN that reads whole passages, optionally on top of a transformer."""

from collections.abc import Iterator, Mapping
from typing import Annotated, ClassVar, Literal, NamedTuple

import numpy as np
import torch
from msgspec import Meta
from torch import Tensor, nn
from torch.nn import functional as F

from coref_cnn.common.arrays import by_key
from coref_cnn.config.settings import Count, Natural, Rate, Sizes
from coref_cnn.features.catalogue import Catalogue
from coref_cnn.features.token_features import FORM_CATEGORIES, TOKEN_CATEGORIES, Forms, Tokens
from coref_cnn.features.words import Words, mix
from coref_cnn.nn.architecture import Architecture, Blueprint, IdleRule, Saved
from coref_cnn.nn.int8 import has_int8
from coref_cnn.nn.kernels import Int8Convolution
from coref_cnn.nn.layers import Categories, Dropout
from coref_cnn.nn.parts import Encoded, Encoder
from coref_cnn.nn.precision import low_precision
from coref_cnn.nn.span_model import SpanModel
from coref_cnn.nn.tensors import Bags, Columns, rounded_up, take, tensor
from coref_cnn.nn.transformer import PieceInputs, TransformerSettings, TransformerWords
from coref_cnn.nn.word_vectors import TableRows
from coref_cnn.vectors.table import VectorTable

_SPELLING_SIZE = 48
_RESOLVING_STEP = 64  # slots; without a backward pass, a new shape costs less than more padding would


class DocumentModel(SpanModel, frozen=True, tag="document"):
    transformer: str | None
    layers: Count | None
    frozen_layers: Natural
    adapter_rank: Annotated[int, Meta(ge=0, le=1024)]
    spacing: bool
    dilations: Sizes
    word_dropout: Rate
    int8: bool = False

    catalogues: ClassVar[Mapping[str, Catalogue]] = {
        "form": FORM_CATEGORIES,
        "token": TOKEN_CATEGORIES,
        **SpanModel.catalogues,
    }
    adjustable: ClassVar[tuple[str, ...]] = (*SpanModel.adjustable, "word_dropout", "int8")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.transformer and (self.layers or self.frozen_layers or self.adapter_rank):
            raise ValueError("layers, frozen_layers and adapter_rank need a transformer")

    def encoder(self, blueprint: Blueprint, table: VectorTable | None, saved: Saved | None) -> Encoder:
        transformer = None
        if name := self.transformer:
            settings = TransformerSettings(name, self.layers, self.frozen_layers, self.adapter_rank, self.spacing)
            transformer = TransformerWords(settings, self.channels, saved)
        return DilatedEncoder(self, table, transformer, blueprint.conventions)

    @property
    def default_vectors(self) -> Literal["shipped"] | None:
        return None if self.adapter_rank else "shipped"

    @property
    def recipe(self) -> str:
        return "transformer" if self.transformer else "dilated"

    @property
    def has_pretrained_weights(self) -> bool:
        return bool(self.transformer)

    @property
    def has_pinned_files(self) -> bool:
        return bool(self.adapter_rank)

    def can_start_from(self, other: Architecture) -> bool:
        sizes = ("features", "transformer", "channels", "dilations", "mention_size", "pair_size")
        return type(other) is type(self) and all(getattr(self, size) == getattr(other, size) for size in sizes)

    def idle_rules(self) -> Iterator[IdleRule]:
        yield not self.transformer, "spacing", "it needs a transformer"
        yield self.adapter_rank, "word_dropout", "an adapter has no word vectors"


class Layout(NamedTuple):
    """Passages lie in one sequence of slots, with gaps wide enough that none sees another."""

    slot: Tensor  # [tokens]
    token: Tensor  # [slots]; the first token for a gap
    is_token: Tensor  # [slots, 1]
    occurrences: Bags  # the slots of each word of each passage
    word: Tensor  # [slots]: places in `occurrences`

    @staticmethod
    def of(words: Words, stretch: slice, gap: int, training: bool) -> "Layout":
        passage = words.passage[stretch]
        slot = np.arange(len(passage)) + gap * (passage - passage[0])
        used = int(slot[-1]) + 1
        token = np.full(rounded_up(used) if training else rounded_up(used, _RESOLVING_STEP), -1)
        token[slot] = np.arange(len(slot))
        order, sizes, word = by_key(mix(passage.astype(np.uint64), words.key[stretch]))
        return Layout(
            tensor(slot),
            tensor(np.maximum(token, 0)),
            tensor((token >= 0)[:, None].astype(np.float32)),
            Bags.of(slot[order], sizes),
            tensor(word[token]),
        )


class DilatedInputs(NamedTuple):
    form: Tensor  # [tokens]: rows of `spelling` and of the table's vectors
    spelling: Columns  # [forms, features]
    rows: TableRows | None
    context: Columns  # [tokens, features]
    pieces: PieceInputs | None
    convention: Columns | None  # [tokens, 1]
    layout: Layout


class Block(nn.Module):
    def __init__(self, channels: int, dilation: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(channels)
        self.convolution = nn.Conv2d(channels, channels, (1, 3), padding=(0, dilation), dilation=(1, dilation))
        self.convolution.weight.data = self.convolution.weight.data.contiguous(memory_format=torch.channels_last)
        self.dropout = Dropout(dropout)
        self.in_int8: Int8Convolution | None = None

    def forward(self, states: Tensor, is_token: Tensor) -> Tensor:  # [slots, channels]
        if self.in_int8:
            return self.in_int8(states, is_token).add_(states)
        # As a channels-last image, the sequence takes the CPU's fastest kernel. The bias is added apart,
        # since the kernel for short inputs would fill it in one channel at a time.
        image, layer = (self.norm(states) * is_token)[None, None].permute(0, 3, 1, 2), self.convolution
        assert layer.bias is not None
        image = F.conv2d(image, layer.weight, None, 1, layer.padding, layer.dilation)
        return states + self.dropout(F.gelu(image.permute(0, 2, 3, 1).reshape(states.shape).add_(layer.bias)))


class DilatedEncoder(Encoder):
    """Half-way up, each word receives the mean state of its occurrences, so that what one sentence shows about a
    name reaches the others.
    """

    def __init__(
        self,
        settings: DocumentModel,
        table: VectorTable | None,
        transformer: TransformerWords | None,
        conventions: tuple[str, ...],
    ) -> None:
        super().__init__()
        channels = settings.channels
        self.table, self.gap, self.word_dropout = table, max(settings.dilations), settings.word_dropout
        self.form_features, self.token_features = settings.feature_set("form"), settings.feature_set("token")
        self.dimension = table.dimension if table else transformer.dimension if transformer else 0
        self.spelling = Categories(self.form_features.sizes, _SPELLING_SIZE, scale=0.3)
        self.word = nn.Linear((table.dimension if table else 0) + _SPELLING_SIZE, channels)
        self.context = Categories(self.token_features.sizes, channels)
        self.transformer = transformer
        self.dropout = Dropout(settings.dropout)
        self.blocks = nn.ModuleList(Block(channels, dilation, settings.dropout) for dilation in settings.dilations)
        self.share = nn.Linear(channels, channels)
        self.norm = nn.LayerNorm(channels)
        self.conventions = {name: index for index, name in enumerate(conventions)}
        self.convention = Categories({"convention": len(conventions)}, channels) if len(conventions) > 1 else None
        self.int8 = settings.int8

    def settle(self, training: bool) -> None:
        wanted = self.int8 and not training and self.norm.weight.is_cpu and has_int8()
        for block in self.blocks:
            assert isinstance(block, Block)
            block.in_int8 = Int8Convolution(block.norm, block.convolution) if wanted else None

    def inputs(self, words: Words, stretch: slice) -> DilatedInputs:
        forms, convention = Forms(words, stretch), None
        if self.convention:
            wanted = np.array([self.conventions.get(name, 0) for name in words.conventions])
            convention = Columns(self.convention.names, tensor(wanted[words.document[stretch], None]))
        return DilatedInputs(
            tensor(forms.of_token),
            Columns.of(self.form_features, forms),
            TableRows.of(self.table, forms) if self.table else None,
            Columns.of(self.token_features, Tokens(words, stretch)),
            self.transformer.inputs(words, stretch) if self.transformer else None,
            convention,
            Layout.of(words, stretch, self.gap, self.training),
        )

    def forward(self, inputs: DilatedInputs) -> Encoded:
        layout = inputs.layout
        vectors, states = self._read_words(inputs)
        states = take(self.dropout(states), layout.token)  # [slots, channels]
        half_way = len(self.blocks) // 2
        for index, block in enumerate(self.blocks):
            if index == half_way:
                states = states + take(self.share(layout.occurrences.means(states)), layout.word)
            with low_precision(states, self.training):
                states = block(states, layout.is_token)
        return Encoded(vectors, self.dropout(self.norm(take(states, layout.slot))))

    def _read_words(self, inputs: DilatedInputs) -> Encoded:
        """The frozen vectors, and the states that the convolutions start from."""
        forms = self.spelling(inputs.spelling)  # [forms, _SPELLING_SIZE]
        if inputs.rows:
            known = inputs.rows.vectors()
            vectors = take(known, inputs.form)
            if self.training:  # hide a word everywhere at once, as if it were a new name
                known = known * (torch.rand(len(known), 1, device=known.device) >= self.word_dropout)
            forms = torch.cat([known, forms], dim=1)
        states = take(self.word(forms), inputs.form) + self.context(inputs.context)  # [tokens, channels]
        if self.transformer:
            pretrained = self.transformer(inputs.pieces)
            states, vectors = states + pretrained.states, vectors if inputs.rows else pretrained.vectors
        if self.convention:
            states = states + self.convention(inputs.convention)
        return Encoded(vectors, states)
