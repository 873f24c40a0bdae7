"""Raw text to tokens with exact offsets. Every character but white space is in exactly one token."""

from functools import lru_cache
from itertools import chain

import numpy as np
import regex

from coref_cnn.arrays import Array
from coref_cnn.document import Document
from coref_cnn.errors import CorefError
from coref_cnn.languages.base import Language
from coref_cnn.languages.sentences import find_sentence_ends

MAX_CHARACTERS = 20_000_000

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"  # scripts without spaces: a token for each character
_LETTERS = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]][[\p{{L}}\p{{N}}\p{{M}}\u00ad\u200c\u200d]--[{_UNSPACED}]]*+"
_TOKEN = regex.compile(
    rf"""(?:https?://|www\.)[^<>"”]*[^<>"”.,;:!?)\]'’]
    | [\w.+-]{{1,64}}+@[\w-]++(?:\.[\w-]++)+
    | (?P<initials>(?:\p{{L}}\.){{2,}}+(?!\p{{L}}))
    | (?P<word>{_LETTERS}(?:(?:[-'’]|(?<=\d)[.,:](?=\d)|(?<=\p{{Lu}})&(?=\p{{Lu}})){_LETTERS})*+)
    | \.{{2,}} | -{{2,}} | `` | ''
    | \X""",
    regex.VERBOSE | regex.V1,
)
_IS_SPACE = np.array([chr(code).isspace() for code in range(0x3002)])  # U+3000 is the last white space
_LONGEST_CACHED = 40


def _split_chunk(chunk: str, language: Language) -> tuple[str, ...]:
    """The tokens of a run of characters without white space."""
    tokens: list[str] = []
    for match in _TOKEN.finditer(chunk):
        token = match[0]
        if match["word"]:
            tokens += language.split_word(token)
        elif match["initials"] and not language.keeps_abbreviation_stop:
            tokens += token
        elif token == "." and language.keeps_abbreviation_stop and tokens and _is_abbreviation(tokens[-1], language):
            tokens[-1] += token
        else:
            tokens.append(token)
    return tuple(tokens)


def _is_abbreviation(word: str, language: Language) -> bool:
    return word.lower() in language.abbreviations or (len(word) == 1 and word.isupper() and word != "I")


_split_cached = lru_cache(maxsize=2**16)(_split_chunk)


def tokenize(text: str, language: Language, key: str = "document") -> Document:
    if len(text) > MAX_CHARACTERS:
        raise CorefError(f"the text has {len(text):,} characters; the limit for one document is {MAX_CHARACTERS:,}")
    chunks = text.replace("\ufeff", " ").split()
    pieces = [(_split_chunk if len(chunk) > _LONGEST_CACHED else _split_cached)(chunk, language) for chunk in chunks]
    tokens = tuple(chain.from_iterable(pieces))
    visible = visible_positions(text)
    lengths = np.fromiter(map(len, tokens), np.int64, len(tokens))
    ends = lengths.cumsum()
    offsets = np.stack([visible[ends - lengths], visible[ends - 1] + 1], axis=1)
    line = np.flatnonzero(_code_points(text) == ord("\n")).searchsorted(offsets[:, 0])
    return Document(key, tokens, find_sentence_ends(tokens, language, offsets, line), text=text, offsets=offsets)


def _code_points(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def visible_positions(text: str) -> Array:
    """Where the characters are that are neither white space nor a byte-order mark."""
    codes = _code_points(text)
    return np.flatnonzero(~_IS_SPACE.take(codes, mode="clip") & (codes != 0xFEFF))
