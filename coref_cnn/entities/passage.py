"""A document's words as a reader sees them, for choosing and copying names."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from functools import lru_cache
from itertools import compress, count, filterfalse
from operator import not_

from coref_cnn.common.arrays import Array
from coref_cnn.common.document import Document, Span, joined
from coref_cnn.languages.alignment import covering_tokens
from coref_cnn.languages.base import Language, Pronoun
from coref_cnn.languages.characters import clean_word, may_be_hyphenated, unspaced
from coref_cnn.languages.markup import find_markup
from coref_cnn.languages.protection import is_address, protected_spans

DOUBLE_QUOTES = frozenset(['"', "“", "”", "„", "«", "»", "``", "''"])
OPENERS = DOUBLE_QUOTES | {"‘", "'", "(", "[", "-LRB-"}
_SINGLE_QUOTES = frozenset("'‘’")
_SENTENCE_ENDS = frozenset([*".?!…", "...", "'", "’", ")"]) | DOUBLE_QUOTES
_LEADS = OPENERS | {":"}
_LONGEST_SEARCHED = 200  # tokens; in so few, a word is found sooner than an index is built
_LONGEST_LEAD_IN = 12  # tokens before a sentence's first word: marks, a number, a speaker's label


@lru_cache(maxsize=2**14)
def _pronoun(language: Language, word: str) -> Pronoun | None:
    return language.pronoun(word)


class Passage:
    def __init__(self, document: Document, language: Language, layout: tuple[str, Array]) -> None:
        self.document, self.language = document, language
        self.text, self.offsets = layout
        self.words = tokens = document.tokens
        if not self.text.isascii() or may_be_hyphenated(self.text):
            odd = set(filterfalse(str.isalnum, tokens))
            if cleaned := {token: word for token in odd if (word := clean_word(token)) != token}:
                self.words = tuple(map(cleaned.get, tokens, tokens))
        ends = document.sentence_ends
        self._starts = {0, *ends}
        self._apart: set[int] = set()
        start = 0
        for end in ends:
            if self.words[end - 1] not in _SENTENCE_ENDS:
                self._apart.update(range(start, end))
            start = end
        self._markup = find_markup(document.text)
        self.marks: set[int] = set()
        for span in covering_tokens(self.offsets, self._markup.unread) if any(self._markup) else ():
            self.marks.update(range(*span))
        # Found when first wanted. `cached_property` would slow the reading of every other attribute.
        self._inner_words: set[str] | None = None
        self._protected: list[Span] | None = None
        self._quote_marks: list[int] | None = None

    def pronoun(self, span: Span) -> Pronoun | None:
        """What kind of pronoun a mention is. "His or her" and "dirinya" are one each."""
        start, end = span
        if end - start > 3:
            return None
        language, words = self.language, self.words
        if end - start == 1:
            return _pronoun(language, words[start])
        if end - start == 2:
            return _pronoun(language, words[start].strip("-") + words[start + 1])
        if words[start + 1] == "/" or words[start + 1] in language.conjunctions:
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

    def has_marks(self, start: int, end: int) -> bool:
        return bool(self.marks) and not self.marks.isdisjoint(range(start, end))

    def neighbours(self, start: int, end: int) -> tuple[str, ...]:
        """The words start:end without markup."""
        if not self.has_marks(start, end):
            return self.words[start:end]
        return tuple(self.words[token] for token in range(start, end) if token not in self.marks)

    def spelled(self, start: int, end: int, replaced: dict[int, tuple[int, str]] | None = None) -> str:
        """On one line, without markup or quote marks. `replaced` has, by first token, each edit's end and text."""
        words = self.words
        if end - start == 1 and not replaced:
            return words[start]
        if not replaced and "".join(own := words[start:end]).isalnum() and not self.has_marks(start, end):
            offset = self.offsets.item
            if self.text[offset(start, 0) : offset(end - 1, 1)] == (plain := " ".join(own)):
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

    def has_inner_word(self, word: str, apart_from: int) -> bool:
        """Whether the text has it with a case of its own: in running text, and not at the start of a sentence.

        `apart_from` is a token that starts one.
        """
        words = self.words
        is_short = len(words) <= _LONGEST_SEARCHED
        if is_short and apart_from in self._starts and words.count(word) == (words[apart_from] == word):
            return False
        if self._inner_words is None:
            self._inner_words = self._find_inner_words()
        return word in self._inner_words

    def _find_inner_words(self) -> set[str]:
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

    def is_protected(self, start: int, end: int) -> bool:
        if self._protected is None:
            spans = protected_spans(self.document, self.language, self._markup)
            self._protected = joined(span for span in spans if span[0] < span[1])
        place = bisect_left(self._protected, (end,))
        if place and self._protected[place - 1][1] > start:
            return True
        return self.document.text is not None and any(map(is_address, self.document.tokens[start:end]))

    def same_voice(self, one: int, other: int) -> bool:
        """Whether "my" would mean the same person at both tokens."""
        if self._quote_marks is None:
            self._quote_marks = list(compress(count(), map(DOUBLE_QUOTES.__contains__, self.words)))
        speakers = self.document.speakers
        a, b = bisect_right(self._quote_marks, one), bisect_right(self._quote_marks, other)
        return (a == b or a % 2 == b % 2 == 0) and (not speakers or speakers[one] == speakers[other])
