"""Raw text to tokens with exact offsets. Every visible character is in exactly one token.

A token is spelled as in the text, so it may hold a line-end hyphen or invisible characters: `clean_word` reads it.
"""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from itertools import chain, repeat

import numpy as np
import regex

from coref_cnn.common.arrays import Array
from coref_cnn.common.document import Document
from coref_cnn.common.errors import CorefError
from coref_cnn.languages.addresses import ADDRESS
from coref_cnn.languages.base import Language
from coref_cnn.languages.characters import clean, nonspace_positions
from coref_cnn.languages.layout import read_layout
from coref_cnn.languages.sentences import find_sentence_ends

MAX_CHARACTERS = 20_000_000

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"  # scripts without spaces: a token for each character
_LETTERS = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]][[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]*+"
_TOKEN = regex.compile(
    rf"""{ADDRESS}
    | \d{{1,4}}[a-zA-Z]?(?:\((?:\d{{1,2}}|[a-zA-Z]|[ivx]{{2,4}})\))++  # 401(k)
    | (?:1[89]|20)\d\d[–/]\d\d(?![\w/–])  # 2023–24
    | (?P<initials>(?:\p{{L}}\.){{2,}}+(?!\p{{L}}))
    | (?P<word>{_LETTERS}(?:(?:[-'’]|_++|(?<=\d)[.,:](?=\d)|(?<=\p{{Lu}})&(?=\p{{Lu}})){_LETTERS})*+)
    | \.{{2,}} | -{{2,}} | `{{2,}} | '' | \*{{2,3}} | __(?!_) | ~~ | \#{{2,6}}
    | \X""",
    regex.VERBOSE | regex.V1,
)
_LONGEST_CACHED = 40


def _split_chunk(chunk: str, language: Language) -> tuple[str, ...]:
    """The tokens of a run of characters without white space."""
    if chunk.isascii() and chunk.isalpha():
        return tuple(language.split_word(chunk))
    if chunk[-1] == "," and chunk.isascii() and chunk[:-1].isalpha():
        return *language.split_word(chunk[:-1]), ","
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


@cache
def _cached_splitter(language: Language) -> Callable[[str], tuple[str, ...]]:
    """A string alone is the fastest key, and the garbage collector has no need to follow it."""
    return lru_cache(maxsize=2**16)(partial(_split_chunk, language=language))


def tokenize(text: str, language: Language, key: str = "document") -> Document:
    if len(text) > MAX_CHARACTERS:
        raise CorefError(f"the text has {len(text):,} characters; the limit for one document is {MAX_CHARACTERS:,}")
    seen, origins = clean(text)
    cached = _cached_splitter(language)
    pieces = [_split_chunk(run, language) if len(run) > _LONGEST_CACHED else cached(run) for run in seen.split()]
    tokens = tuple(chain.from_iterable(pieces))
    positions = nonspace_positions(seen)
    lengths = np.fromiter(map(len, tokens), np.int64, len(tokens))
    ends = lengths.cumsum()
    offsets = np.empty((len(tokens), 2), dtype=np.int64)
    offsets[:, 0], offsets[:, 1] = positions[ends - lengths], positions[ends - 1] + 1
    layout = read_layout(seen, language)
    breaks = offsets[:, 0].searchsorted(layout.breaks).tolist() if layout.breaks else ()
    sentence_ends = find_sentence_ends(tokens, language, offsets, breaks)
    speakers = _speakers(layout.turns, offsets) if layout.turns else None
    if origins is not None:
        offsets = np.stack([origins[offsets[:, 0], 0], origins[offsets[:, 1] - 1, 1]], axis=1, dtype=np.int64)
    if seen != text:
        typed = map(text.__getitem__, map(slice, offsets[:, 0].data, offsets[:, 1].data))
        tokens = tuple(token if token == own else own for token, own in zip(tokens, typed, strict=True))  # few are new
    return Document(key, tokens, sentence_ends, speakers=speakers, text=text, offsets=offsets)


def _speakers(turns: Sequence[tuple[int, str]], offsets: Array) -> tuple[str, ...]:
    starts, names = zip(*turns, strict=True)
    lengths = np.diff([0, *offsets[:, 0].searchsorted(starts), len(offsets)]).tolist()
    return tuple(chain.from_iterable(map(repeat, ("", *names), lengths)))
