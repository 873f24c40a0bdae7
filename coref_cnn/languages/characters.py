"""Text as a reader sees it: without invisible characters, with accents composed and hyphenated words made whole."""

import re
import unicodedata
from collections.abc import Container, Iterator
from typing import NamedTuple

import numpy as np
import regex

from coref_cnn.common.arrays import Array

LINE_BREAKS = "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"  # those of `str.splitlines`
# The soft hyphen, zero-width spaces and joiners, marks of writing direction, and the byte-order mark.
INVISIBLE = (
    "\xad\u034f\u061c\u180e\u200b\u200c\u200d\u200e\u200f\u202a\u202b\u202c\u202d\u202e"
    "\u2060\u2061\u2062\u2063\u2064\u2066\u2067\u2068\u2069\ufeff"
)

_IS_SPACE = np.array([chr(code).isspace() for code in range(0x3002)])  # U+3000 is the last white space
_INVISIBLE_CODES = np.array([ord(character) for character in INVISIBLE])
_WRAP = rf"[ \t]*+(?:\r\n|[{LINE_BREAKS}])[ \t]*+"
_ANY_INVISIBLE = re.compile(f"[{INVISIBLE}]")
_UNSEEN = regex.compile(
    rf"(?<=\p{{L}})\xad{_WRAP}(?=\p{{L}})"
    rf"|(?!(?<=[\p{{ExtPict}}\p{{EMod}}\ufe0f])\u200d\p{{ExtPict}})[{INVISIBLE}]"  # a joiner between emoji stays
)
_ACCENTED = regex.compile(r"\P{M}\p{M}{1,4}+")
_ANY_END_HYPHEN = re.compile(f"-{_WRAP}")
_END_HYPHEN = regex.compile(rf"(?<=(\w{{1,40}}))-{_WRAP}(?=(\w{{1,40}})((?: \w+){{0,2}}:\s)?)")
_HYPHEN_IN_TOKEN = re.compile(rf"(?<!\w)(\w*+)-{_WRAP}(?=(\w*))")
_COMPOUND = regex.compile(r"(?<!\w)(\w++)-(?=(\w+))")
_COMPOUND_STARTS = frozenset(["well", "self", "half"])
_SHORTEST_REDUPLICATED = 4  # letters; a shorter repeat is more often a syllable: di-didik, makan-kan


class Cleaned(NamedTuple):
    text: str
    origins: Array | None = None  # [characters, 2]: what each stands for in the given text; None if nothing changed


def clean(text: str) -> Cleaned:
    cleaned = Cleaned(text)
    if not text.isascii():
        if _ANY_INVISIBLE.search(text):
            cleaned = _changed(cleaned, ((*match.span(), "") for match in _UNSEEN.finditer(text)))
        if not unicodedata.is_normalized("NFC", cleaned.text):
            cleaned = _changed(cleaned, _compositions(cleaned.text))
        if "\u2010" in text or "\u2011" in text:
            cleaned = cleaned._replace(text=_plain_hyphens(cleaned.text))
    if may_be_hyphenated(cleaned.text):
        cleaned = _changed(cleaned, _unhyphenations(cleaned.text))
    return cleaned


def may_be_hyphenated(text: str) -> bool:
    """Whether a line ends in a hyphen."""
    return bool(_ANY_END_HYPHEN.search(text))


def clean_word(token: str) -> str:
    """A token as `clean` spells it. It is never empty."""
    if token.isalnum() or (token.isascii() and token.isprintable()):
        return token
    word = _plain_hyphens(unicodedata.normalize("NFC", _UNSEEN.sub("", token)))
    return _HYPHEN_IN_TOKEN.sub(lambda match: match[1] + "-" * _is_compound(match[1], match[2]), word) or token


def _plain_hyphens(text: str) -> str:
    return text.replace("\u2010", "-").replace("\u2011", "-")


def _changed(cleaned: Cleaned, changes: Iterator[tuple[int, int, str]]) -> Cleaned:
    """Each change puts one character, or none, in the place of several."""
    codes = code_points(cleaned.text).copy()
    if (origins := cleaned.origins) is None:
        origins = np.arange(len(codes), dtype=np.int32)[:, None] + np.arange(2, dtype=np.int32)
    kept = np.ones(len(codes), dtype=bool)
    for start, end, character in changes:
        kept[start + len(character) : end] = False
        if character:
            codes[start], origins[start] = ord(character), (origins[start, 0], origins[end - 1, 1])
    return Cleaned(codes[kept].tobytes().decode("utf-32-le", "surrogatepass"), origins.compress(kept, axis=0))


def _compositions(text: str) -> Iterator[tuple[int, int, str]]:
    for match in _ACCENTED.finditer(text):
        if len(composed := unicodedata.normalize("NFC", match[0])) == 1:
            yield *match.span(), composed


def _unhyphenations(text: str) -> Iterator[tuple[int, int, str]]:
    compounds = set(_COMPOUND.findall(text.lower()))
    for match in _END_HYPHEN.finditer(text):
        left, right, labels_turn = match.groups()
        if right[0].isupper() and (labels_turn or left.islower()):  # someone was interrupted
            continue
        if _is_compound(left, right, compounds):
            yield match.start() + 1, match.end(), ""
        else:  # the letter after the hyphen stands for it too, so that it lies in a token
            yield match.start(), match.end() + 1, right[0]


def _is_compound(left: str, right: str, compounds: Container[tuple[str, str]] = ()) -> bool:
    """Whether a hyphen at the end of a line would be there in the middle of one too."""
    if not left or not right:
        return False
    if not (left[-1] + right[0]).isalpha() or (len(left) > 1 and left[-1].isupper() != right[0].isupper()):
        return True
    left, right = left.lower(), right.lower()
    reduplicated = min(len(left), len(right)) >= _SHORTEST_REDUPLICATED and (
        right.startswith(left) or left.endswith(right)
    )
    return reduplicated or len(left) == 1 or left in _COMPOUND_STARTS or (left, right) in compounds


def code_points(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def unspaced(text: str) -> str:
    """Without white space and invisible characters: what any two tokenizations of a text have in common."""
    text = "".join(text.split())
    return text if text.isascii() else _ANY_INVISIBLE.sub("", text)


def nonspace_positions(text: str) -> Array:
    return (~_IS_SPACE.take(code_points(text), mode="clip")).nonzero()[0]


def visible_positions(text: str) -> Array:
    """Where the characters of `unspaced(text)` are."""
    positions = nonspace_positions(text)
    if text.isascii() or not _ANY_INVISIBLE.search(text):
        return positions
    return positions[~np.isin(code_points(text)[positions], _INVISIBLE_CODES)]
