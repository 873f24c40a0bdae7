"""Noticing text that is clearly not in a model's language."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import cache
from itertools import islice
from math import ceil

from coref_cnn.common.document import Document
from coref_cnn.languages import LANGUAGES, Language
from coref_cnn.languages.markup import Prose

_RUN = 20  # documents
_SAMPLE = 400  # tokens of a document
# Shares of a text's words that are among a language's most frequent. In prose it is a third or more.
_AT_HOME = 0.1
_CLEARLY_OTHER = 0.2
_FOREIGN = 0.03
_FEWEST_OTHER = 3  # different words of the other language
_FEWEST_FOREIGN = 60  # words in lower case, where no known language explains them


def language_verdict(document: Document, language: Language, model: str) -> str | None:
    """What to tell the user if it is in another language; "" if it is in the model's, and None if nothing shows.

    `model` is the name that they gave.
    """
    if language.code not in LANGUAGES or not document.tokens:
        return None
    if _is_at_home(document.tokens[:_SAMPLE], language):
        return ""
    words = [token for token in Prose.of(document).document.tokens[:_SAMPLE] if token.isalpha()]
    if other := _other_language(words, language):
        right = other.code + "-large" * model.endswith("-large")
        return f'the text looks like {other.name}, but the model is for {language.name}: use the model "{right}"'
    if sum(map(str.islower, words)) >= _FEWEST_FOREIGN and len(_evidence(words, language)) < _FOREIGN * len(words):
        return f"the text does not look like {language.name}, the model's language, and no shipped model fits it"
    return "" if _evidence(words, language) else None


class LanguageWatch:
    """Warns once, where most of a run of documents are in another language. A stray row is no reason to."""

    def __init__(self, warn: Callable[[str], object]) -> None:
        self.warn, self.warned = warn, False
        self.recent: deque[str] = deque(maxlen=_RUN)

    def add(self, verdict: str | None) -> None:
        if verdict is not None:
            self.recent.append(verdict)
        if verdict:
            self._check(_RUN)

    def finish(self) -> None:
        self._check(len(self.recent))

    def _check(self, among: int) -> None:
        if not self.warned and 2 * len(foreign := list(filter(None, self.recent))) > among:
            self.warned = True
            self.warn(foreign[0])


@cache
def _frequent(language: Language) -> frozenset[str]:
    return frozenset(word for word in language.function_words | language.frequent_words if word.isalpha())


def _is_at_home(tokens: Sequence[str], language: Language) -> bool:
    frequent = filter(_frequent(language).__contains__, tokens)
    return next(islice(frequent, ceil(_AT_HOME * len(tokens)) - 1, None), None) is not None


def _evidence(words: Sequence[str], language: Language) -> list[str]:
    frequent = _frequent(language)
    return [word for word in map(str.lower, words) if word in frequent or _has_clitic(word, language)]


def _has_clitic(word: str, language: Language) -> bool:
    return bool(language.clitics) and language.split_word(word)[-1] in language.clitics


def _other_language(words: Sequence[str], language: Language) -> Language | None:
    own = len(_evidence(words, language))
    for other in LANGUAGES.values():
        found = _evidence(words, other)
        if len(set(found)) >= _FEWEST_OTHER and len(found) >= max(_CLEARLY_OTHER * len(words), 4 * own):
            return other
    return None
