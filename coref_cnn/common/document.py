"""The document type that every reader produces and every step consumes. Spans are half-open."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from math import inf
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from coref_cnn.common.arrays import Array

Span = tuple[int, int]
Clusters = tuple[tuple[Span, ...], ...]


class EmptyNode(NamedTuple):
    """A word that the text leaves out, such as a dropped subject. It is no token."""

    after: int  # how many tokens precede it
    opens_sentence: bool = False  # between two sentences, it belongs to the second
    number: int = 1  # among those at one place

    @property
    def neighbour(self) -> int:
        """A token next to it in its sentence."""
        return self.after - (not self.opens_sentence)


Node = int | EmptyNode  # a token's index, or an empty node
Dependencies = tuple[tuple[int, str], ...]  # governing tokens (-1 for the root), each with its relation


@dataclass(frozen=True, order=True)
class Irregular:
    """A mention that one span cannot hold: it has gaps, or an empty node at its edge or as its head."""

    spans: tuple[Span, ...]  # its runs of tokens, in order and apart
    empty_nodes: tuple[EmptyNode, ...] = ()
    head: Node | None = field(default=None, compare=False)
    types: tuple[str, ...] = field(default=(), compare=False)

    @property
    def words(self) -> list[int]:
        return [token for span in self.spans for token in range(*span)]

    @property
    def cover(self) -> Span:
        """From its first token to its last. Without tokens, the empty span at its place."""
        return (self.spans[0][0], self.spans[-1][1]) if self.spans else (self.empty_nodes[0].after,) * 2


AnyMention = Span | Irregular
_Mention = TypeVar("_Mention", bound=AnyMention)


@dataclass(frozen=True)
class Source:
    """The lines that a document was read from, so that predictions can be written back into them."""

    format: str
    lines: Sequence[str]
    token_lines: Sequence[int]  # each token's index in `lines`


@dataclass(frozen=True)
class Probe:
    """The one pronoun that a key has decided. Its other mentions are the candidates, and the rest is unknown."""

    pronoun: Span
    kind: str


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
    probe: Probe | None = None
    mention_source: str | None = None  # of a system's output: "gold" or "predicted"
    named: bool = field(default=True, compare=False)  # False if the key was made up from a file name
    dropped: Mapping[str, int] = field(default_factory=dict, compare=False)  # what the reader could not keep
    source: Source | None = field(default=None, compare=False, repr=False)
    irregular_clusters: tuple[tuple[AnyMention, ...], ...] | None = None  # see `whole_clusters`
    empty_nodes: Mapping[EmptyNode, Dependencies] = field(default_factory=dict, compare=False)
    key_clusters: Clusters | None = field(default=None, compare=False)  # gold that came in one record with `clusters`
    protected: tuple[Span, ...] = ()  # characters of `layout()` that the caller wants left alone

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

    @property
    def whole_clusters(self) -> tuple[tuple[AnyMention, ...], ...]:
        """The annotation as it is, for scorers and writers. `clusters` is what plain spans can say of it."""
        return self.irregular_clusters or self.clusters or ()

    def as_key(self) -> "Document":
        """With the gold clusters, where a system's output holds those too."""
        if self.key_clusters is None:
            return self
        return replace(self, key_clusters=None, mention_source=None).with_clusters(self.key_clusters)

    def types_of(self, mention: AnyMention) -> tuple[str, ...]:
        return mention.types if isinstance(mention, Irregular) else self.entity_types.get(mention, ())

    def head_node(self, mention: AnyMention) -> Node | None:
        """`head_of`, for irregular mentions too."""
        if not isinstance(mention, Irregular):
            return self.head_of(mention)
        if mention.head is not None:
            return mention.head
        if not mention.spans:
            return mention.empty_nodes[0]
        if self.governors is None:
            return None
        inside = dict.fromkeys(mention.words)
        return next((token for token in inside if self.governors[token] not in inside), mention.spans[0][0])

    def head_of(self, span: Span) -> int | None:
        """The annotated head, or else the first token whose dependency head is outside the span."""
        if span in self.heads or self.governors is None:
            return self.heads.get(span)
        return next((token for token in range(*span) if not span[0] <= self.governors[token] < span[1]), span[0])

    def with_clusters(
        self, clusters: Iterable[Iterable[AnyMention]], dropped: Mapping[str, int] | None = None
    ) -> "Document":
        """Set the clusters, sorted. A mention given twice stays in the first cluster that has it, and is counted."""
        whole, repeats = _sorted_once(clusters, _any_order)
        losses = Counter(self.dropped) + Counter(dropped)
        losses += Counter({"repeated mentions (the first chain keeps the span)": repeats})
        irregular = [mention for cluster in whole for mention in cluster if isinstance(mention, Irregular)]
        if not irregular:
            return replace(self, clusters=cast(Clusters, whole), irregular_clusters=None, dropped=dict(losses))
        nodes = {**{node: () for mention in irregular for node in mention.empty_nodes}, **self.empty_nodes}
        return replace(self, irregular_clusters=whole, empty_nodes=nodes, dropped=dict(losses))._with_covers(irregular)

    def _with_covers(self, irregular: Sequence[Irregular]) -> "Document":
        """In `clusters`, an irregular mention is the span that covers its tokens, unless another mention has that."""
        taken = {mention for cluster in self.whole_clusters for mention in cluster}
        covers: dict[AnyMention, Span] = {}
        types, heads = dict(self.entity_types), dict(self.heads)
        for mention in irregular:
            if mention.spans and (span := mention.cover) not in taken:
                taken.add(span)
                covers[mention] = span
                if mention.types:
                    types[span] = mention.types
                if isinstance(mention.head, int):
                    heads[span] = mention.head
        stand_ins = ([covers.get(mention, mention) for mention in cluster] for cluster in self.whole_clusters)
        plain = ([span for span in cluster if not isinstance(span, Irregular)] for cluster in stand_ins)
        return replace(self, clusters=_sorted_once(plain, reading_order)[0], entity_types=types, heads=heads)

    def without_annotation(self, **instead: Any) -> "Document":
        """Only what a user's unannotated text would have: words, sentences and speakers. Then these other fields."""
        return Document(
            self.key,
            self.tokens,
            self.sentence_ends,
            speakers=self.speakers,
            text=self.text,
            offsets=self.offsets,
            protected=self.protected,
            **instead,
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


def joined(spans: Iterable[Span]) -> list[Span]:
    """The spans in order, with those that touch or overlap made one."""
    runs: list[Span] = []
    for start, end in sorted(spans):
        if runs and start <= runs[-1][1]:
            runs[-1] = runs[-1][0], max(runs[-1][1], end)
        else:
            runs.append((start, end))
    return runs


def _sorted_once(
    clusters: Iterable[Iterable[_Mention]], order: Callable[[_Mention], Any]
) -> tuple[tuple[tuple[_Mention, ...], ...], int]:
    """The clusters in order, with each mention in the first that has it; and how many repeats that removed."""
    seen: set[_Mention] = set()
    kept, repeats = [], 0
    for cluster in clusters:
        own = []
        for mention in cluster:
            if mention in seen:
                repeats += 1
            else:
                seen.add(mention)
                own.append(mention)
        if own:
            kept.append(tuple(sorted(own, key=order)))
    return tuple(sorted(kept, key=lambda own: order(own[0]))), repeats


def _any_order(mention: AnyMention) -> tuple[Any, ...]:
    if not isinstance(mention, Irregular):
        return reading_order(mention)
    start, end = reading_order(mention.cover)
    return start, end if mention.spans else -inf, mention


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
