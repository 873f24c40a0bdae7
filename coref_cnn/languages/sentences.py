"""Sentence boundaries, from the tokens and (where known) the spacing between them."""

from collections.abc import Sequence

import numpy as np

from coref_cnn.arrays import Array
from coref_cnn.languages.base import Language

_STOPS = frozenset([".", "!", "?", "...", "…", "。", "！", "？", "।", "؟"])
_CLOSERS = frozenset([")", "]", "”", "’", "»", "''"])
_STRAIGHT_QUOTES = frozenset("\"'")
_SHORT_LINE = 50  # characters; a shorter line is a heading or list item rather than wrapped prose


def find_sentence_ends(
    tokens: Sequence[str], language: Language, offsets: Array | None = None, line: Array | None = None
) -> tuple[int, ...]:
    """`offsets` holds each token's characters and `line` its line number."""
    ends = {len(tokens)} if tokens else set()
    quoted = False
    for position in [index for index, token in enumerate(tokens) if token in _STOPS or token == '"']:
        if tokens[position] == '"':
            quoted = not quoted
            continue
        if tokens[position] == "." and position and _is_shortened(tokens[position - 1], language):
            continue
        end = position + 1
        while end < len(tokens) and (tokens[end] in _CLOSERS or tokens[end] in _STRAIGHT_QUOTES):
            closes = quoted and end == position + 1 if offsets is None else offsets[end, 0] == offsets[end - 1, 1]
            if tokens[end] in _STRAIGHT_QUOTES and not closes:
                break
            end += 1
        if end == len(tokens) or tokens[end] in _STOPS or tokens[end] in ",;:":
            continue
        joined = offsets is not None and offsets[end, 0] == offsets[end - 1, 1]
        if tokens[end][0].islower() and (joined or end > position + 1 or tokens[position] != "."):
            continue
        ends.add(end)
    if offsets is not None and line is not None:
        ends.update(_line_breaks(tokens, offsets, line))
    return tuple(sorted(ends))


def _is_shortened(word: str, language: Language) -> bool:
    return (len(word) == 1 and word.isalpha() and word != "I") or word.lower() in language.abbreviations


def _line_breaks(tokens: Sequence[str], offsets: Array, line: Array) -> list[int]:
    """Blank lines end a sentence, and so does a short line before one that does not start in lower case."""
    firsts = (np.flatnonzero(line[1:] != line[:-1]) + 1).tolist()
    return [
        first
        for previous, first in zip([0, *firsts], firsts, strict=False)
        if line[first] - line[first - 1] > 1
        or (offsets[first - 1, 1] - offsets[previous, 0] < _SHORT_LINE and not tokens[first][0].islower())
    ]
