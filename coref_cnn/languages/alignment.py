"""Moving spans between characters and tokens, and between two tokenizations of one text."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from coref_cnn.arrays import Array, running_total
from coref_cnn.document import Document, Span
from coref_cnn.languages.base import Language
from coref_cnn.languages.tokenizer import tokenize

_NO_SPACE_BEFORE = frozenset([*".,;:!?)]%”’/-", "nya", "ku", "mu", "n't", "'s", "’s", "'m", "'re", "'ve", "'ll", "'d"])
_NO_SPACE_AFTER = frozenset("([“‘/-$")


def cut_tokens(document: Document, boundaries: Iterable[int]) -> Document:
    """Split the tokens of a raw-text document at these characters, so that annotated spans fit exactly."""
    text, offsets = document.layout()
    cuts = np.array(sorted(set(boundaries)), dtype=np.int64)
    if not len(offsets):
        return document
    token = np.maximum(offsets[:, 0].searchsorted(cuts) - 1, 0)
    cuts = cuts[(offsets[token, 0] < cuts) & (cuts < offsets[token, 1])]
    if not len(cuts):
        return document
    starts, ends = (np.sort(np.concatenate([offsets[:, side], cuts])) for side in (0, 1))
    sentence_ends = ends.searchsorted(offsets[np.array(document.sentence_ends) - 1, 1]) + 1
    return replace(
        document,
        tokens=tuple(text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)),
        offsets=np.stack([starts, ends], axis=1),
        sentence_ends=tuple(sentence_ends.tolist()),
    )


def covering_tokens(offsets: Array, spans: Sequence[Span]) -> list[Span]:
    """The tokens that each character span touches; an empty span if it touches none."""
    characters = np.array(spans, dtype=np.int64).reshape(-1, 2)
    starts = offsets[:, 1].searchsorted(characters[:, 0], side="right")
    return list(zip(starts.tolist(), offsets[:, 0].searchsorted(characters[:, 1]).tolist(), strict=True))


def unspaced_offsets(document: Document) -> Array:
    """Each token's characters, counted without white space: the same for any tokenization of a text."""
    total = running_total(np.array([len("".join(token.split())) for token in document.tokens], dtype=np.int64))
    return np.stack([total[:-1], total[1:]], axis=1)


def as_typed(document: Document) -> str:
    """Tokens joined as a person would type them: `rumahnya`, and no space before punctuation."""
    parts, joins_next, quoted = [], True, False
    for token in document.tokens:
        quoted ^= token == '"'
        joins = joins_next or token in _NO_SPACE_BEFORE or (token == '"' and not quoted)
        parts.append(token if joins else " " + token)
        joins_next = token in _NO_SPACE_AFTER or (token == '"' and quoted)
    return "".join(parts)


def retokenize(document: Document, language: Language) -> Document:
    """The document as `resolve` would tokenize it, with each mention moved to the tokens that it touches."""
    fresh = tokenize(as_typed(document) if document.text is None else document.text, language, document.key)
    old, new = unspaced_offsets(document), unspaced_offsets(fresh)
    origins = old[:, 1].searchsorted(new[:, 0], "right").tolist()
    speakers, tags = (column and tuple(column[i] for i in origins) for column in (document.speakers, document.tags))
    fresh = replace(fresh, speakers=speakers, tags=tags)
    if document.clusters is None:
        return fresh
    moved = (covering_tokens(new, [(old[a, 0], old[b - 1, 1]) for a, b in cluster]) for cluster in document.clusters)
    return fresh.with_clusters([(a, b) for a, b in cluster if a < b] for cluster in moved)
