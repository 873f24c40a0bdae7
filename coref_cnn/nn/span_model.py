"""The architectures in which one encoder of whole passages serves heads for all four tasks."""

from collections.abc import Mapping
from typing import ClassVar, Literal

from torch import nn

from coref_cnn.config.settings import Rate, Size
from coref_cnn.features.catalogue import Catalogue
from coref_cnn.features.mention_features import MENTION_CATEGORIES, MENTION_NUMBERS
from coref_cnn.features.pair_categories import PAIR_CATEGORIES
from coref_cnn.nn.architecture import Architecture, Blueprint, Saved
from coref_cnn.nn.detector import SpanDetector
from coref_cnn.nn.parts import Encoder
from coref_cnn.nn.span_linker import SpanLinker
from coref_cnn.nn.spans import SpanEmbedder, singleton_head, type_head
from coref_cnn.vectors.table import VectorTable


class SpanModel(Architecture, frozen=True, kw_only=True):
    """A subclass supplies `encoder`, whose states have `channels` channels."""

    channels: Size
    mention_size: Size
    pair_size: Size
    max_width: Size
    keep: Size
    dropout: Rate
    agreement: bool = False

    catalogues: ClassVar[Mapping[str, Catalogue]] = {
        "detection": MENTION_CATEGORIES,
        "mention": MENTION_NUMBERS,
        "span": MENTION_CATEGORIES,
        "coarse": PAIR_CATEGORIES,
        "fine": PAIR_CATEGORIES,
    }
    uses: ClassVar[tuple[str, ...]] = ("model", "detector")
    adjustable: ClassVar[tuple[str, ...]] = ("dropout", "keep", "agreement")

    def encoder(self, blueprint: Blueprint, table: VectorTable | None, saved: Saved | None) -> Encoder:
        raise NotImplementedError

    def modules(self, blueprint: Blueprint, table: VectorTable | None, saved: Saved | None) -> dict[str, nn.Module]:
        encoder, features = self.encoder(blueprint, table, saved), self.feature_set
        modules: dict[str, nn.Module] = {"encoder": encoder}
        if "detect" in blueprint.tasks:
            modules["detector"] = SpanDetector(features("detection"), self.channels, self.max_width)
        if "link" in blueprint.tasks:
            numbers, sizes = blueprint.mention_numbers(), (encoder.dimension, self.channels, self.mention_size)
            modules["embedder"] = embedder = SpanEmbedder(numbers, features("span"), *sizes, self.dropout)
            modules["singletons"] = singleton_head(embedder.size)
            pairs = features("coarse"), features("fine")
            modules["linker"] = SpanLinker(
                *pairs, embedder.size, self.pair_size, self.keep, self.dropout, self.agreement
            )
            if "types" in blueprint.tasks:
                modules["typer"] = type_head(embedder.size)
        return modules

    @property
    def default_vectors(self) -> Literal["word2vec", "shipped"] | None:
        return "shipped"
