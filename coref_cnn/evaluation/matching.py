"""Pairing a response's documents and mentions with the key's."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from coref_cnn.document import Document, Span
from coref_cnn.errors import CorefError
from coref_cnn.evaluation.metrics import Labelling
from coref_cnn.formats import file_name_for
from coref_cnn.languages.alignment import unspaced_offsets


def _identity(key: str) -> str:
    """A document's name as any format would spell it: `(a b); part 000`, `a b` and `a_b_0` are one."""
    return file_name_for(key).removesuffix("_0")


def pair_documents(
    keys: Sequence[Document], responses: Sequence[Document], ignore_words: bool = False
) -> list[tuple[Document, Document]]:
    """Pair by name, in the key's order. Documents with the same name are paired in their order,
    and so are all the documents of a file that gives no names.
    """
    exact = Counter(key.key for key in keys) == Counter(response.key for response in responses)
    named_by_files = any(not any(document.named for document in side) for side in (keys, responses))
    if named_by_files and not exact and len(keys) == len(responses):
        pairs = list(zip(keys, responses, strict=True))
    else:
        waiting = defaultdict(list)
        for response in reversed(responses):
            waiting[response.key if exact else _identity(response.key)].append(response)
        pairs = []
        for key in keys:
            if not (found := waiting[key.key if exact else _identity(key.key)]):
                raise CorefError(f"document {key.key!r} is in the key but missing from the response")
            pairs.append((key, found.pop()))
        if extra := [response for found in waiting.values() for response in found]:
            raise CorefError(f"document {extra[0].key!r} is in the response but missing from the key")
    for key, response in pairs:
        for side, document in (("key", key), ("response", response)):
            if document.clusters is None:
                raise CorefError(f"document {document.key!r} of the {side} has no coreference annotation")
        if not ignore_words:
            _require_same_words(key, response)
    return pairs


def _is_retokenized(key: Document, response: Document) -> bool:
    return (key.text is not None or response.text is not None) and key.tokens != response.tokens


def _require_same_words(key: Document, response: Document) -> None:
    """Given tokens must be equal. Raw text must spell the same characters, white space aside."""
    sides: list[Sequence[str]] = [key.tokens, response.tokens]
    unit, shown = "token", 1
    if _is_retokenized(key, response):
        sides, unit, shown = ["".join("".join(side).split()) for side in sides], "character", 20
    if sides[0] != sides[1]:
        position = next((i for i, (a, b) in enumerate(zip(*sides, strict=False)) if a != b), min(map(len, sides)))
        ours, theirs = ("".join(side[position : position + shown]) or "nothing" for side in sides)
        raise CorefError(
            f"document {key.key!r}: {unit} {position} is {ours!r} in the key but {theirs!r} in the response"
        )


def comparable_spans(document: Document, spans: Sequence[Span], other: Document) -> list[Span]:
    """Spans in units that both documents share: tokens, or characters if their tokens differ."""
    if not _is_retokenized(document, other):
        return list(spans)
    offsets = unspaced_offsets(document).tolist()
    return [(offsets[start][0], offsets[end - 1][1]) for start, end in spans]


def entity_of_span(document: Document, other: Document, keep_singletons: bool = True) -> dict[Span, int]:
    clusters = [cluster for cluster in document.clusters or () if keep_singletons or len(cluster) > 1]
    spans = comparable_spans(document, [span for cluster in clusters for span in cluster], other)
    return dict(zip(spans, (index for index, cluster in enumerate(clusters) for _ in cluster), strict=True))


def _match_heads(key: Document, response: Document, gold: Sequence[Span], found: Sequence[Span]) -> dict[Span, Span]:
    """CorefUD's head match: equal spans first, then among mentions with one head, the greatest overlap."""
    if key.tokens != response.tokens:
        raise CorefError(f"document {key.key!r}: head matching needs the same tokens on both sides")
    if response.governors is None:
        response = replace(response, governors=key.governors)
    by_head: dict[int, tuple[list[Span], list[Span]]] = defaultdict(lambda: ([], []))
    for side, (document, spans) in enumerate(((key, gold), (response, found))):
        for span in spans:
            if (head := document.head_of(span)) is None:
                raise CorefError(f"document {key.key!r}: head matching needs mention heads or a dependency tree")
            by_head[head][side].append(span)
    matches = {}
    for ours, theirs in by_head.values():
        equal = set(ours) & set(theirs)
        matches.update({span: span for span in equal})
        ours, theirs = ([span for span in side if span not in equal] for side in (ours, theirs))
        if ours and theirs:
            overlap = [[(min(a[1], b[1]) - max(a[0], b[0])) / (a[1] - a[0]) for b in theirs] for a in ours]
            rows, columns = linear_sum_assignment(overlap, maximize=True)
            matches.update({theirs[column]: ours[row] for row, column in zip(rows, columns, strict=True)})
    return matches


def label(pairs: Sequence[tuple[Document, Document]], keep_singletons: bool = False, heads: bool = False) -> Labelling:
    rows = []
    offset = 0
    for index, (key, response) in enumerate(pairs):
        gold, found = entity_of_span(key, response, keep_singletons), entity_of_span(response, key, keep_singletons)
        matches = _match_heads(key, response, list(gold), list(found)) if heads else {span: span for span in found}
        for span, entity in found.items():
            twin = gold.pop(matches.get(span, (-1, -1)), None)
            rows.append((-1 if twin is None else offset + twin, offset + entity, index))
        rows += [(offset + entity, -1, index) for entity in gold.values()]
        offset += max(len(key.clusters or ()), len(response.clusters or ()))
    table = np.array(rows, dtype=np.int64).reshape(-1, 3)
    return Labelling(table[:, 0], table[:, 1], table[:, 2], len(pairs))
