"""What holds no mentions and is never edited: code, addresses, paths, and the spans that a caller names."""

import re
from functools import lru_cache
from itertools import filterfalse

import numpy as np
import regex

from coref_cnn.common.arrays import Array
from coref_cnn.common.document import Document, Span
from coref_cnn.languages.addresses import ADDRESS
from coref_cnn.languages.alignment import covering_tokens
from coref_cnn.languages.base import Language
from coref_cnn.languages.characters import clean_word
from coref_cnn.languages.markup import Markup, find_markup

_ADDRESS = regex.compile(ADDRESS, regex.VERBOSE | regex.V1)
_BRAND = re.compile(r"[A-Z][\w.-]*\.(?:com|net|org|co|id|io|ai|tv|news|js)", re.IGNORECASE)
_BARE_PATH = re.compile(r"(?<![\w/.-])/?[a-z][\w.-]*+(?:(?:/[\w.-]++){2,}+/?|(?:/[\w.-]++)?/(?!\S))")
_JOINERS = frozenset("-/\\")
_SIGILS = frozenset("@#$/\\") | {"--"}
WORD_MARKS = _JOINERS | _SIGILS  # only beside one of these can a token be part of a word


def protected_tokens(document: Document, language: Language) -> Array:
    """Which tokens are protected. Among given tokens, only those that the caller names."""
    protected = np.zeros(len(document.tokens), dtype=bool)
    if document.text is not None and (
        addresses := set(filter(is_address, set(filterfalse(str.isalnum, document.tokens))))
    ):
        protected[:] = [token in addresses for token in document.tokens]
    for start, end in protected_spans(document, language):
        protected[start:end] = True
    return protected


def protected_spans(document: Document, language: Language, markup: Markup | None = None) -> list[Span]:
    """The tokens of all but the addresses, which are one each."""
    spans = list(document.protected)
    if (text := document.text) is not None:
        markup = markup or find_markup(text)
        spans += [*markup.code_blocks, *markup.inline_code, *_bare_paths(text, language)]
    return covering_tokens(document.layout()[1], spans) if spans else []


@lru_cache(maxsize=2**12)
def is_address(token: str) -> bool:
    """With a capital, "Amazon.com" and "Node.js" are names."""
    if token.isalnum():
        return False
    word = clean_word(token)
    return bool(_ADDRESS.fullmatch(word)) and not (word[0].isupper() and _BRAND.fullmatch(word))


def _bare_paths(text: str, language: Language) -> list[Span]:
    """Those that the tokenizer leaves in parts, as "src/it/main" could be a list of words. "he/she/they" is one."""
    matches: list[re.Match[str]] = []
    end = 0
    while (slash := text.find("/", end)) >= 0:  # the pattern is slow, so it sees only the words that have one
        start = max(text.rfind(" ", end, slash), end)
        end = space if (space := text.find(" ", slash)) >= 0 else len(text)
        matches += _BARE_PATH.finditer(text, start, end)
    return [match.span() for match in matches if not all(map(language.pronoun, match[0].strip("./").split("/")))]


def is_part_of_word(document: Document, token: int, language: Language) -> bool:
    """Whether a token that looks like a pronoun is only part of "know-it-all", "docs/it" or "@them"."""
    tokens, offsets = document.tokens, document.offsets
    if offsets is None or tokens[token].lower() in language.clitics:
        return False

    def touches(left: int) -> bool:
        return 0 <= left < len(tokens) - 1 and offsets[left, 1] == offsets[left + 1, 0]

    def is_joined_to(word: int, joiner: int) -> bool:
        if not (touches(joiner - 1) and touches(joiner) and tokens[joiner] in _JOINERS and tokens[word][0].isalnum()):
            return False
        return not language.pronoun(tokens[word])  # "his/her", "I-I"

    has_sigil = touches(token - 1) and tokens[token - 1] in _SIGILS and not touches(token - 2)
    return has_sigil or is_joined_to(token - 2, token - 1) or is_joined_to(token + 2, token + 1)
