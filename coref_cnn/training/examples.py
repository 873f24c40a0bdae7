"""Training examples: what the network may see, kept apart from what it should answer."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from coref_cnn.common.arrays import Array
from coref_cnn.common.document import Document
from coref_cnn.config.settings import Coverage, MentionMode, Training
from coref_cnn.features.mention_types import broad_type
from coref_cnn.features.words import PASSAGE_TOKENS
from coref_cnn.languages import Language
from coref_cnn.languages.alignment import retokenize
from coref_cnn.training.restyling import restyle

STATE_SCALE = 24  # states are normalised, so nearly all fit in a byte


@dataclass(frozen=True)
class Labels:
    """Spans in reading order. Annotators' labels are certain; a teacher's are probabilities."""

    start: Array
    end: Array
    is_mention: Array
    entity: Array
    is_anaphor: Array  # that the span has an antecedent
    target: Array  # the entity of that antecedent
    type: Array  # a place in MENTION_TYPES, or -1 if unknown

    @staticmethod
    def of(document: Document) -> "Labels":
        entity_of = {span: index for index, cluster in enumerate(document.clusters or ()) for span in cluster}
        mentions = document.mentions
        start, end = np.array(mentions, dtype=np.int64).reshape(-1, 2).T
        entity = np.array([entity_of[span] for span in mentions], dtype=np.int64)
        types = np.array([broad_type(document.entity_types.get(span, ())) for span in mentions], dtype=np.int64)
        return Labels(start, end, np.ones(len(start)), entity, np.ones(len(start)), entity, types)

    @staticmethod
    def concatenate(parts: Sequence["Labels"], offsets: Array) -> "Labels":
        """Entity numbers may repeat between documents, since candidates never cross them."""
        moved = [
            replace(part, start=part.start + at, end=part.end + at) for part, at in zip(parts, offsets, strict=False)
        ]
        return Labels(*(np.concatenate([getattr(part, field.name) for part in moved]) for field in fields(Labels)))

    def select(self, rows: Array) -> "Labels":
        return Labels(*(getattr(self, field.name)[rows] for field in fields(Labels)))

    def at(self, start: Array, end: Array) -> "Labels":
        """The labels of these spans. One that has none is no mention, and in no entity."""
        own = np.append(span_keys(self.start, self.end), np.iinfo(np.int64).max)
        wanted = span_keys(start, end)
        row = own.searchsorted(wanted)
        row[own[row] != wanted] = -1

        def column(values: Array, missing: int) -> Array:
            return np.append(values, missing)[row]

        return Labels(
            start,
            end,
            column(self.is_mention, 0),
            column(self.entity, -1),
            column(self.is_anaphor, 0),
            column(self.target, -2),
            column(self.type, -1),
        )


def span_keys(start: Array, end: Array) -> Array:
    """Numbers that sort spans into reading order."""
    return (start << 32) - end


@dataclass(frozen=True)
class Example:
    document: Document  # without its chains
    labels: Labels
    teacher_states: Array | None = None  # int8 [tokens, channels], times STATE_SCALE
    tags: tuple[str, ...] | None = None  # to be predicted, as a side task
    convention: str = ""
    coverage: Coverage = "all"
    weight: float = 1.0  # times that it is drawn in an epoch, on average


def pieces(document: Document, max_mentions: int, max_tokens: int = PASSAGE_TOKENS) -> Iterator[Document]:
    """A long document is learned in parts, which bounds the memory of a step."""
    size, mentions = len(document.tokens), sum(map(len, document.clusters or ()))
    if size <= max_tokens and (mentions <= max_mentions or size == 1):
        yield from [document] if size else []
        return
    for start, end in document.passages(max_tokens if size > max_tokens else (size + 1) // 2):
        yield from pieces(document.excerpt(start, end), max_mentions, max_tokens)


def _with_types_in_tags(document: Document) -> Document:
    """The head word of a mention gets its entity type as part of its tag: NOUN/person."""
    if document.tags is None:
        return document
    types = {document.head_of(span): kinds[0] for span, kinds in document.entity_types.items() if kinds}
    return replace(document, tags=tuple(f"{tag}/{types.get(token, '')}" for token, tag in enumerate(document.tags)))


def make_examples(
    documents: Sequence[Document],
    mentions: MentionMode,
    training: Training,
    language: Language,
    convention: str = "",
    coverage: Coverage = "all",
    weight: float = 1.0,
) -> list[list[Example]]:
    """Each inner list holds versions of one text; an epoch draws one of them."""

    learns_tags = training.tag_weight > 0 and mentions == "predicted"

    def example(document: Document) -> Example:
        visible = replace(document, clusters=None) if mentions == "gold" else document.without_annotation()
        tags = document.tags if learns_tags else None
        return Example(visible, Labels.of(document), None, tags, convention, coverage, weight)

    examples = []
    rng = random.Random(0)
    for document in map(_with_types_in_tags, documents) if learns_tags else documents:
        raw = mentions == "predicted" and document.text is not None  # its tokens may have been cut at gold spans
        for piece in pieces(
            retokenize(document, language) if raw else document, training.max_mentions, training.max_tokens
        ):
            versions = [piece]
            if training.retokenize and mentions == "predicted" and not raw:
                versions += [typed for typed in [retokenize(piece, language)] if typed.tokens]
            if mentions == "predicted" and rng.random() < training.restyle:
                versions += [other for other in [restyle(piece, language, rng, coverage == "chains")] if other.tokens]
            examples.append([example(version) for version in versions])
    return examples
