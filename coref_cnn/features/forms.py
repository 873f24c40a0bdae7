"""What can be said of a word from its spelling alone. Computed once for each word, in a bounded cache."""

import struct
import unicodedata
from enum import IntEnum
from functools import lru_cache
from hashlib import blake2b
from zlib import crc32

import numpy as np

from coref_cnn.languages.base import Language, Pronoun

AFFIX_BUCKETS = 2048
SHAPES = 8 * 4  # kinds of spelling, times kinds of punctuation stuck to the end
LONGEST_WORD = 48  # characters; the rest of a longer token is ignored


class Kind(IntEnum):
    """What a mention is, as far as agreement goes."""

    NOMINAL = 0
    NAME = 1
    DEMONSTRATIVE = 2
    FIRST = 3
    FIRST_PLURAL = 4
    SECOND = 5
    THIRD = 6
    MASCULINE = 7
    FEMININE = 8
    NEUTER = 9
    THIRD_PLURAL = 10


FORM = np.dtype(
    [("key", "u8"), ("initial", "u8"), ("letters", "u8"), ("prefix", "i2"), ("suffix", "i2")]
    + [(name, "i1") for name in ("shape", "pronoun", "quote")]
    + [(name, "?") for name in ("capital", "content", "skipped", "breaks")]
)
_PACK = struct.Struct("=QQQhhbbb????").pack
_PLAIN = {"-LRB-": "(", "-RRB-": ")", "``": '"', "''": '"', "“": '"', "”": '"', "–": "-", "—": "--"}
_QUOTE_STEP = {"“": 1, "``": 1, "«": 1, "”": -1, "''": -1, "»": -1, '"': 2}  # opens, closes, or toggles
_GENDERS = {"m": Kind.MASCULINE, "f": Kind.FEMININE, "n": Kind.NEUTER, "": Kind.THIRD}


def normalized(token: str) -> str:
    """Composed, and with plain quotes and dashes."""
    if token.isascii() and token not in _PLAIN:
        return token[:LONGEST_WORD]
    token = token[:LONGEST_WORD].encode(errors="replace").decode()
    return unicodedata.normalize("NFKC", _PLAIN.get(token, token)).replace("’", "'").replace("‘", "'")


def plain(token: str) -> str:
    """The word itself: normalized, and without punctuation stuck to it (`Jakarta,`)."""
    token = normalized(token)
    return token.lstrip('"(“').rstrip('.,;:!?")”') or token


def _hash(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest())


_letter_hash = lru_cache(maxsize=2**10)(_hash)


def _pronoun_kind(pronoun: Pronoun | None) -> int:
    if pronoun is None:
        return Kind.NOMINAL
    if pronoun.person == 3:
        return Kind.THIRD_PLURAL if pronoun.plural else _GENDERS[pronoun.gender]
    return (Kind.DEMONSTRATIVE, Kind.FIRST_PLURAL if pronoun.plural else Kind.FIRST, Kind.SECOND)[pronoun.person]


def _shape(word: str, token: str) -> int:
    if word.islower():
        spelling = 1 if not word.isalpha() and any(map(str.isdigit, word)) else 0
    elif word.isupper():
        spelling = 2 if len(word) > 1 else 3
    elif word[:1].isupper():
        spelling = 4
    elif word[:1].isdigit():
        spelling = 5 if len(word) == 4 and word.isdigit() else 6
    else:
        spelling = 7
    stuck = 0 if len(token) < 2 or token[-1].isalnum() else {",": 1, ".": 2}.get(token[-1], 3)
    return spelling * 4 + stuck


@lru_cache(maxsize=2**16)
def describe(token: str, language: Language) -> tuple[str, bytes]:
    """The plain word, and its FORM record."""
    word = plain(token)
    lower = word.lower()
    is_word = word.isalnum() or any(map(str.isalnum, word))
    breaks = lower in language.phrase_breaks or (not is_word and word not in "-.\"'/&$")
    skipped = lower in language.determiners or lower in language.titles or not is_word
    is_acronym = word.isupper() and 1 < len(word) < 9
    record = _PACK(
        _hash(lower),
        _letter_hash(lower[:1]),
        sum(_letter_hash(letter) for letter in lower if letter != ".") % 2**64 if is_acronym else 0,
        crc32(lower[:3].encode()) % AFFIX_BUCKETS,
        crc32(lower[-3:].encode()) % AFFIX_BUCKETS,
        _shape(word, token),
        _pronoun_kind(language.pronoun(word)),
        _QUOTE_STEP.get(token, 0),
        word[:1].isupper(),
        not (breaks or skipped),
        skipped,
        breaks,
    )
    return word, record
