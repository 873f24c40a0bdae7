"""What the readers share: turning links and character spans into clusters."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, count
from typing import TypeVar, cast

import numpy as np

from coref_cnn.common.arrays import Array, components, groups
from coref_cnn.common.document import AnyMention, Document, EmptyNode, Irregular, Probe, Span, joined
from coref_cnn.common.errors import CorefError
from coref_cnn.languages.alignment import covering_tokens, cut_tokens

Id = TypeVar("Id", bound=Hashable)
Mention = TypeVar("Mention", bound=AnyMention)

_IDENTITY_STEMS = ("coref", "ident", "anaph", "cataph", "antecedent", "alias", "equiv", "same", "appos", "refer")
_IDENTITY_LABELS = {"", "*", "ana", "cata", "cop", "pred", "ref", "disc", "bound"}
_OTHER_RELATION = re.compile(
    r"bridg|split|assoc|subset|superset|meronym|metonym|(?<![a-z])(?:part|near|non|not|member|element|instance|whole)"
)


@lru_cache(maxsize=1024)
def is_identity(label: str, among_coreference: bool = False) -> bool:
    """Whether a relation's label says that two mentions are the same entity. No label is standard.

    Where the file itself says that its links are coreference, a label only has to say nothing else.
    """
    if _OTHER_RELATION.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label).lower()):
        return False
    label = label.lower()
    return among_coreference or label in _IDENTITY_LABELS or label.startswith(_IDENTITY_STEMS) or "coref" in label


def chains_from_links(mentions: Mapping[Id, Mention], links: Iterable[tuple[Id, Id]]) -> list[list[Mention]]:
    """Join linked mentions. A mention with no link is a chain by itself."""
    index = dict(zip(mentions, count()))
    ordered = list(mentions.values())
    pairs = np.fromiter(map(index.__getitem__, chain.from_iterable(links)), np.int64).reshape(-1, 2)
    return [list(map(ordered.__getitem__, group)) for group in groups(components(len(index), *pairs.T))]


def without_idle_twins(chains: list[list[Mention]]) -> list[list[Mention]]:
    """Annotation tools put several labels on one span. One with no link must not take the span from a chain."""
    seen = {mention for members in chains if len(members) > 1 for mention in members}
    kept = []
    for members in chains:
        if len(members) > 1 or members[0] not in seen:
            kept.append(members)
            seen.add(members[0])
    return kept


def with_character_clusters(
    document: Document,
    clusters: Sequence[Sequence[AnyMention]],
    entity_types: Mapping[Span, tuple[str, ...]] | None = None,
    dropped: Mapping[str, int] | None = None,
) -> Document:
    """Annotate a raw-text document with mentions that count characters, as their empty nodes' `after` does.
    Tokens are cut where a mention needs it; sentences do not change.
    """
    edges: list[int] = []
    for mention in (mention for cluster in clusters for mention in cluster):
        if isinstance(mention, Irregular):
            edges += [*chain.from_iterable(mention.spans), *(node.after for node in mention.empty_nodes)]
        else:
            edges += mention
    document = cut_tokens(document, edges)
    return with_clusters_at(document, document.layout()[1], clusters, entity_types or {}, dropped)


def with_clusters_at(
    document: Document,
    offsets: Array,
    clusters: Sequence[Sequence[AnyMention]],
    entity_types: Mapping[Span, tuple[str, ...]],
    dropped: Mapping[str, int] | None,
) -> Document:
    """Annotate a document with mentions that count in the units of its tokens' `offsets`."""
    mentions = [mention for cluster in clusters for mention in cluster]
    irregular = [mention for mention in mentions if isinstance(mention, Irregular)]
    spans = [mention for mention in mentions if not isinstance(mention, Irregular)]
    spans += [span for mention in irregular for span in mention.spans]
    tokens = dict(zip(spans, covering_tokens(offsets, spans), strict=True))
    nodes = _placed(sorted({node for mention in irregular for node in mention.empty_nodes}), document, offsets)
    types = {tokens[span]: kinds for span, kinds in entity_types.items() if span in tokens}

    def in_tokens(mention: AnyMention) -> AnyMention:
        if not isinstance(mention, Irregular):
            return tokens[mention]
        runs = joined(tokens[span] for span in mention.spans)
        if len(runs) != 1 or mention.empty_nodes:
            return Irregular(
                tuple(runs), tuple(sorted(map(nodes.__getitem__, mention.empty_nodes))), None, mention.types
            )
        if mention.types:  # only white space parted it
            types.setdefault(runs[0], mention.types)
        return runs[0]

    move = in_tokens if irregular else cast(Callable[[AnyMention], AnyMention], tokens.__getitem__)
    moved = [list(map(move, cluster)) for cluster in clusters]
    document = replace(document, entity_types=types, empty_nodes=dict.fromkeys(nodes.values(), ()))
    return document.with_clusters(moved, dropped)


def _placed(nodes: Sequence[EmptyNode], document: Document, offsets: Array) -> dict[EmptyNode, EmptyNode]:
    """Between two sentences, a node belongs to the first only if it touches its last token."""
    if nodes and not document.tokens:
        raise CorefError(f"document {document.key!r} has a zero mention but no words")
    starts = {start for start, _ in document.sentence_spans}
    counts: Counter[tuple[int, bool]] = Counter()
    placed = {}
    for node in nodes:
        after = int(offsets[:, 1].searchsorted(node.after, side="right"))
        place = after, after in starts and (after == 0 or node.after > int(offsets[after - 1, 1]))
        counts[place] += 1
        placed[node] = EmptyNode(*place, counts[place])
    return placed


def character_of(node: EmptyNode, offsets: Array) -> int:
    return int(offsets[node.neighbour, 0 if node.opens_sentence else 1])


def with_probe(document: Document, clusters: Sequence[Sequence[Span]], pronoun: Span, kind: str) -> Document:
    """Annotate a raw-text document in which only this pronoun has been decided. All spans count characters."""
    document = with_character_clusters(document, clusters)
    return replace(document, probe=Probe(covering_tokens(document.layout()[1], [pronoun])[0], kind))
