"""Moving spans between characters and tokens, and between two tokenizations of one text."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from coref_cnn.common.arrays import Array, running_total
from coref_cnn.common.document import Document, Span
from coref_cnn.languages.base import Language
from coref_cnn.languages.characters import code_points, unspaced, visible_positions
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
    visible = visible_positions(text)  # a cut may lie beside a line break or an invisible character in a token
    first, stop = visible.searchsorted(starts), visible.searchsorted(ends)
    starts, ends = visible[first[first < stop]], visible[stop[first < stop] - 1] + 1
    origins = offsets[:, 1].searchsorted(starts, "right").tolist()
    sentence_ends = ends.searchsorted(offsets[np.array(document.sentence_ends) - 1, 1]) + 1
    return replace(
        document,
        tokens=tuple(text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)),
        offsets=np.stack([starts, ends], axis=1),
        sentence_ends=tuple(sentence_ends.tolist()),
        speakers=_moved(document.speakers, origins),
    )


def _moved(column: tuple[str, ...] | None, origins: list[int]) -> tuple[str, ...] | None:
    return column and tuple(column[origin] for origin in origins)


def covering_tokens(offsets: Array, spans: Sequence[Span]) -> list[Span]:
    """The tokens that each character span touches; an empty span if it touches none."""
    characters = np.fromiter(chain.from_iterable(spans), np.int64).reshape(-1, 2)
    starts = offsets[:, 1].searchsorted(characters[:, 0], side="right")
    return list(zip(starts.tolist(), offsets[:, 0].searchsorted(characters[:, 1]).tolist(), strict=True))


def unspaced_offsets(document: Document) -> Array:
    """Each token's characters, counting only the visible ones: the same for any tokenization of a text."""
    total = running_total(np.array([len(unspaced(token)) for token in document.tokens], dtype=np.int64))
    return np.stack([total[:-1], total[1:]], axis=1)


def on_one_line(document: Document) -> tuple[str, ...]:
    """The tokens, for formats with a line for each: those of raw text lose the line break after a hyphen."""
    return document.tokens if document.text is None else tuple("".join(token.split()) for token in document.tokens)


def attached_tokens(document: Document) -> Array:
    """Which tokens have no space before them: in the raw text, or else as a person would type them."""
    if document.text is not None and document.offsets is not None:
        return _attached_in_text(document.text, document.tokens, document.offsets)
    attached, joins_next, quoted = [], True, False
    for token in document.tokens:
        quoted ^= token == '"'
        attached.append(joins_next or token in _NO_SPACE_BEFORE or (token == '"' and not quoted))
        joins_next = token in _NO_SPACE_AFTER or (token == '"' and quoted)
    return np.array(attached, dtype=bool)


def _attached_in_text(text: str, tokens: Sequence[str], offsets: Array) -> Array:
    """Neither invisible characters nor a line break after a word's hyphen count as a space."""
    starts, ends = offsets.T
    attached: Array = starts == np.roll(ends, 1)
    for before in np.flatnonzero(~attached[1:] & (code_points(text)[ends[:-1]] != ord(" "))).tolist():
        gap = text[ends[before] : starts[before + 1]]
        attached[before + 1] = not any(map(str.isspace, gap)) or (tokens[before] == "-" and attached[before])
    return attached


def as_typed(document: Document) -> str:
    """Tokens joined as a person would type them: `rumahnya`, and no space before punctuation."""
    pairs = zip(document.tokens, attached_tokens(document).tolist(), strict=True)
    return "".join(token if attached else " " + token for token, attached in pairs).removeprefix(" ")


def retokenize(document: Document, language: Language, text: str | None = None) -> Document:
    """The document as `resolve` would tokenize it, with each mention moved to the tokens that it touches.

    `text` may respell the document, a character for a character, and put further words before it.
    """
    fresh = tokenize(text or document.text or as_typed(document), language, document.key)
    old, new = unspaced_offsets(document), unspaced_offsets(fresh)
    old += new[-1:, 1].sum() - old[-1:, 1].sum()
    origins = old[:, 1].searchsorted(new[:, 0], "right").tolist()
    speakers = _moved(document.speakers, origins) or fresh.speakers
    fresh = replace(fresh, speakers=speakers, tags=_moved(document.tags, origins))
    if document.clusters is None:
        return fresh
    mentions = document.mentions
    touched = covering_tokens(new, [(old[start, 0], old[end - 1, 1]) for start, end in mentions])
    moved = {span: (start, end) for span, (start, end) in zip(mentions, touched, strict=True) if start < end}
    types = {moved[span]: kinds for span, kinds in document.entity_types.items() if span in moved}
    return replace(fresh, entity_types=types).with_clusters(
        [moved[span] for span in cluster if span in moved] for cluster in document.clusters
    )
