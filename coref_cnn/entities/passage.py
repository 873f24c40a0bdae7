"""A document's words as a reader sees them, for choosing and copying names."""

from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import compress, filterfalse, pairwise
from operator import not_

from coref_cnn.common.arrays import Array
from coref_cnn.common.document import Document, Span
from coref_cnn.languages.alignment import covering_tokens
from coref_cnn.languages.base import Language, Pronoun
from coref_cnn.languages.characters import clean_word, unspaced
from coref_cnn.languages.markup import find_markup
from coref_cnn.languages.protection import protected_tokens

DOUBLE_QUOTES = frozenset(['"', "“", "”", "„", "«", "»", "``", "''"])
OPENERS = DOUBLE_QUOTES | {"‘", "'", "(", "[", "-LRB-"}
_SINGLE_QUOTES = frozenset("'‘’")
_SENTENCE_ENDS = frozenset([*".?!…", "...", "'", "’", ")"]) | DOUBLE_QUOTES
_LEADS = OPENERS | {":"}
_LONGEST_LEAD_IN = 12  # tokens before a sentence's first word: marks, a number, a speaker's label


@lru_cache(maxsize=2**14)
def _pronoun(language: Language, word: str) -> Pronoun | None:
    return language.pronoun(word)


class Passage:
    def __init__(self, document: Document, language: Language, layout: tuple[str, Array]) -> None:
        self.document, self.language = document, language
        self.text, self.offsets = layout
        self.words = tokens = document.tokens
        if not (self.text.isascii() and self.text.isprintable()):
            odd = set(filterfalse(str.isalnum, tokens))
            if cleaned := {token: word for token in odd if (word := clean_word(token)) != token}:
                self.words = tuple(map(cleaned.get, tokens, tokens))
        ends = document.sentence_ends
        self._starts = {0, *ends}
        self._apart: set[int] = set()
        for start, end in pairwise((0, *ends)):
            if self.words[end - 1] not in _SENTENCE_ENDS:
                self._apart.update(range(start, end))
        self._markup = find_markup(document.text)
        unread = self._markup.unread
        self.marks = (
            {token for span in covering_tokens(self.offsets, unread) for token in range(*span)} if unread else ()
        )

    def pronoun(self, span: Span) -> Pronoun | None:
        """What kind of pronoun a mention is. "His or her" and "dirinya" are one each."""
        start, end = span
        language, words = self.language, self.words
        if end - start == 1:
            return _pronoun(language, words[start])
        if end - start == 2:
            return _pronoun(language, words[start].strip("-") + words[start + 1])
        if end - start == 3 and (words[start + 1] == "/" or words[start + 1] in language.conjunctions):
            first, second = _pronoun(language, words[start]), _pronoun(language, words[start + 2])
            if first and second and {first.gender, second.gender} == {"m", "f"} and words[start + 1] != "and":
                return first._replace(gender="")
        return None

    def sentence(self, token: int) -> Span:
        ends = self.document.sentence_ends
        index = bisect_right(ends, token)
        return ends[index - 1] if index else 0, ends[index]

    def starts_sentence(self, token: int) -> bool:
        """Whether any word would have a capital here."""
        if token in self._starts or (left := self.words[token - 1]) in _LEADS:
            return True
        if left[0].isalpha():
            return False
        first = self.sentence(token)[0]
        return token - first < _LONGEST_LEAD_IN and not any(word[0].isalpha() for word in self.words[first:token])

    def is_running_text(self, token: int) -> bool:
        """Unlike a heading, a dateline or a label, whose capitals and phrases are not those of prose."""
        return token not in self._apart

    def in_running_text(self, spans: Iterable[Span]) -> list[Span]:
        return [span for span in spans if span[0] not in self._apart]

    def is_attached(self, token: int) -> bool:
        """Whether nothing visible, and no space, parts it from the token before."""
        if not 0 < token < len(self.words):
            return False
        gap = self.text[self.offsets.item(token - 1, 1) : self.offsets.item(token, 0)]
        return not gap or (gap != " " and not unspaced(gap) and not any(map(str.isspace, gap)))

    def characters(self, start: int, end: int) -> Span:
        return self.offsets.item(start, 0), self.offsets.item(end - 1, 1)

    def neighbours(self, start: int, end: int) -> tuple[str, ...]:
        """The words start:end without markup."""
        if not self.marks:
            return self.words[start:end]
        return tuple(self.words[token] for token in range(start, end) if token not in self.marks)

    def spelled(self, start: int, end: int, replaced: dict[int, tuple[int, str]] | None = None) -> str:
        """On one line, without markup or quote marks. `replaced` has, by first token, each edit's end and text."""
        words = self.words
        if end - start == 1 and not replaced:
            return words[start]
        if not (replaced or self.marks) and "".join(own := words[start:end]).isalnum():
            first, stop = self.characters(start, end)
            if self.text[first:stop] == (plain := " ".join(own)):
                return plain
        parts: list[str] = []
        token, spaced, quoted = start, False, False
        while token < end:
            word, stop = words[token], token + 1
            wrapped_at_hyphen = words[token - 1] == "-" and self.is_attached(token - 1)
            spaced |= not self.is_attached(token) and not (wrapped_at_hyphen and self._starts_line(token))
            if replaced and token in replaced:
                stop, word = replaced[token]
            elif word in _SINGLE_QUOTES and (quoted or spaced or token == start) and self.document.text is not None:
                word, quoted = "", not quoted
            elif word in DOUBLE_QUOTES or word == "`" or token in self.marks:
                word = ""
            if word:
                parts.append(" " + word if spaced else word)
                spaced = False
            token = stop
        return " ".join("".join(parts).split()) or words[start]

    def _starts_line(self, token: int) -> bool:
        return bool(self.text[self.offsets.item(token - 1, 1) : self.offsets.item(token, 0)].strip(" "))

    @cached_property
    def inner_words(self) -> set[str]:
        """Those whose case is their own: in running text, and not at the start of a sentence."""
        words = self.words
        inner: set[str] = set()
        for first, end in self.document.sentence_spans:
            while first < end and not words[first][0].isalpha():
                first += 1
            own: Iterable[str] = words[first + 1 : end]
            if not _LEADS.isdisjoint(words[first:end]):
                own = compress(own, map(not_, map(_LEADS.__contains__, words[first:end])))
            inner.update(own if words[end - 1] in _SENTENCE_ENDS else filter(str.islower, own))
        return inner

    @cached_property
    def _protected(self) -> bytes:
        return protected_tokens(self.document, self.language, self._markup).tobytes()

    def is_protected(self, start: int, end: int) -> bool:
        return any(self._protected[start:end])

    @cached_property
    def _quote_marks(self) -> list[int]:
        return [token for token, word in enumerate(self.words) if word in DOUBLE_QUOTES]

    def same_voice(self, one: int, other: int) -> bool:
        """Whether "my" would mean the same person at both tokens."""
        speakers = self.document.speakers
        a, b = bisect_right(self._quote_marks, one), bisect_right(self._quote_marks, other)
        return (a == b or a % 2 == b % 2 == 0) and (not speakers or speakers[one] == speakers[other])
