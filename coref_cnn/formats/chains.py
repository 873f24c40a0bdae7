"""What the readers share: turning links and character spans into clusters."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from coref_cnn.arrays import components, groups
from coref_cnn.document import Document, Span
from coref_cnn.languages.alignment import covering_tokens, cut_tokens

Id = TypeVar("Id", bound=Hashable)

_IDENTITY_STEMS = ("coref", "ident", "anaph", "cataph", "antecedent", "alias", "equiv", "same", "appos", "refer")
_IDENTITY_LABELS = {"", "*", "ana", "cata", "cop", "pred", "ref"}
_OTHER_STEMS = ("bridg", "split", "part", "near", "non", "not", "assoc")


def is_identity(label: str) -> bool:
    """Whether a relation's label says that two mentions are the same entity. No label is standard."""
    label = label.lower()
    if any(stem in label for stem in _OTHER_STEMS):
        return False
    return label in _IDENTITY_LABELS or label.startswith(_IDENTITY_STEMS) or "coref" in label


def chains_from_links(spans: Mapping[Id, Span], links: Iterable[tuple[Id, Id]]) -> list[list[Span]]:
    """Join linked mentions. A mention with no link is a chain by itself."""
    index = {name: position for position, name in enumerate(spans)}
    ordered = list(spans.values())
    pairs = np.array([(index[left], index[right]) for left, right in links], dtype=np.int64).reshape(-1, 2)
    return [[ordered[i] for i in group] for group in groups(components(len(index), pairs[:, 0], pairs[:, 1]))]


def with_character_clusters(
    document: Document,
    clusters: Sequence[Sequence[Span]],
    entity_types: Mapping[Span, tuple[str, ...]] | None = None,
    dropped: Mapping[str, int] | None = None,
) -> Document:
    """Annotate a raw-text document. Tokens are cut where a span needs it; sentences do not change."""
    spans = [span for cluster in clusters for span in cluster]
    document = cut_tokens(document, (edge for span in spans for edge in span))
    tokens = dict(zip(spans, covering_tokens(document.layout()[1], spans), strict=True))
    document = replace(document, entity_types={tokens[span]: kind for span, kind in (entity_types or {}).items()})
    return document.with_clusters(([tokens[span] for span in cluster] for cluster in clusters), dropped)
