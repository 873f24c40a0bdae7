"""The document type that every reader produces and every step consumes. Spans are half-open."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from coref_cnn.arrays import Array

Span = tuple[int, int]
Clusters = tuple[tuple[Span, ...], ...]


@dataclass(frozen=True)
class Source:
    """The lines that a document was read from, so that predictions can be written back into them."""

    format: str
    lines: Sequence[str]
    token_lines: Sequence[int]  # each token's index in `lines`


@dataclass(frozen=True)
class Document:
    key: str
    tokens: tuple[str, ...]
    sentence_ends: tuple[int, ...]
    clusters: Clusters | None = None  # token spans, singletons included; None means unannotated
    speakers: tuple[str, ...] | None = None  # one per token; "" is unknown
    tags: tuple[str, ...] | None = None
    governors: tuple[int, ...] | None = None  # each token's dependency head; -1 for a root
    entity_types: Mapping[Span, tuple[str, ...]] = field(default_factory=dict)
    heads: Mapping[Span, int] = field(default_factory=dict)
    text: str | None = None  # set when the tokens are ours, cut from raw text
    offsets: Array | None = field(default=None, compare=False, repr=False)  # [tokens, 2] characters of `text`
    mention_source: str | None = None  # of a system's output: "gold" or "predicted"
    named: bool = field(default=True, compare=False)  # False if the key was made up from a file name
    dropped: Mapping[str, int] = field(default_factory=dict, compare=False)  # what the reader could not keep
    source: Source | None = field(default=None, compare=False, repr=False)

    @classmethod
    def from_sentences(cls, key: str, sentences: Sequence[Sequence[str]], **fields: Any) -> "Document":
        tokens = tuple(token for sentence in sentences for token in sentence)
        return cls(key, tokens, tuple(accumulate(len(sentence) for sentence in sentences if sentence)), **fields)

    @property
    def sentence_spans(self) -> list[Span]:
        return list(pairwise((0, *self.sentence_ends)))

    @property
    def sentences(self) -> list[tuple[str, ...]]:
        return [self.tokens[start:end] for start, end in self.sentence_spans]

    @property
    def mentions(self) -> list[Span]:
        return sorted((span for cluster in self.clusters or () for span in cluster), key=reading_order)

    def head_of(self, span: Span) -> int | None:
        """The annotated head, or else the first token whose dependency head is outside the span."""
        if span in self.heads or self.governors is None:
            return self.heads.get(span)
        return next((token for token in range(*span) if not span[0] <= self.governors[token] < span[1]), span[0])

    def with_clusters(self, clusters: Iterable[Iterable[Span]], dropped: Mapping[str, int] | None = None) -> "Document":
        """Set the clusters, sorted. A span given twice stays in the first cluster that has it, and is counted."""
        losses = Counter(self.dropped) + Counter(dropped)
        seen: set[Span] = set()
        kept = []
        for cluster in clusters:
            spans = []
            for span in cluster:
                if span in seen:
                    losses["repeated mentions (the first chain keeps the span)"] += 1
                else:
                    seen.add(span)
                    spans.append(span)
            if spans:
                kept.append(tuple(sorted(spans, key=reading_order)))
        kept.sort(key=lambda spans: reading_order(spans[0]))
        return replace(self, clusters=tuple(kept), dropped=dict(losses))

    def without_annotation(self) -> "Document":
        """Only what a user's unannotated text would have: words, sentences and speakers."""
        return Document(
            self.key, self.tokens, self.sentence_ends, speakers=self.speakers, text=self.text, offsets=self.offsets
        )

    def layout(self) -> tuple[str, Array]:
        """A text and each token's characters in it. Given tokens are joined by spaces, a sentence to a line."""
        if self.text is not None and self.offsets is not None:
            return self.text, self.offsets
        lengths = np.fromiter(map(len, self.tokens), np.int64, len(self.tokens))
        ends = (lengths + 1).cumsum() - 1
        return "\n".join(map(" ".join, self.sentences)), np.stack([ends - lengths, ends], axis=1)

    def passages(self, max_tokens: int) -> Iterator[Span]:
        """Cover the document with stretches of similar length, cut between sentences where one is near."""
        start, total = 0, len(self.tokens)
        while start < total:
            parts = -(-(total - start) // max_tokens)
            end = start + -(-(total - start) // parts)
            boundary = self.sentence_ends[bisect_left(self.sentence_ends, end)]
            if boundary - start > max_tokens:
                before = bisect_right(self.sentence_ends, end)
                boundary = self.sentence_ends[before - 1] if before else start
            end = boundary if boundary > start else end
            yield start, end
            start = end

    def excerpt(self, start: int, end: int) -> "Document":
        """The tokens start:end as a document of their own, with the mentions that lie wholly inside."""

        def inside(spans: Iterable[Span]) -> list[Span]:
            return [span for span in spans if start <= span[0] and span[1] <= end]

        part = Document(
            self.key,
            self.tokens[start:end],
            (*(stop - start for stop in self.sentence_ends if start < stop < end), end - start),
            speakers=self.speakers and self.speakers[start:end],
            tags=self.tags and self.tags[start:end],
            entity_types={(a - start, b - start): self.entity_types[a, b] for a, b in inside(self.entity_types)},
        )
        if self.clusters is None:
            return part
        return part.with_clusters([(a - start, b - start) for a, b in inside(cluster)] for cluster in self.clusters)


def reading_order(span: Span) -> tuple[int, int]:
    """Mentions are ordered by start, and an outer mention comes before those inside it."""
    return span[0], -span[1]


def batches(documents: Iterable[Document], max_tokens: int, max_documents: int = 256) -> Iterator[list[Document]]:
    """Consecutive documents up to a token budget. A longer document is a batch by itself."""
    batch: list[Document] = []
    size = 0
    for document in documents:
        if batch and (size + len(document.tokens) > max_tokens or len(batch) == max_documents):
            yield batch
            batch, size = [], 0
        batch.append(document)
        size += len(document.tokens)
    if batch:
        yield batch
