"""The part of a mention that names its entity: without titles, appositions, asides and a final possessive."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import takewhile

from coref_cnn.common.document import Span
from coref_cnn.entities.passage import DOUBLE_QUOTES, Passage
from coref_cnn.entities.titles import LONGEST_PERSON, Clues, Titles
from coref_cnn.languages.base import Language

_LONGEST_NAME = 10  # tokens; a longer description is cut back
_LONGEST_CLAUSE = 6  # tokens of a description that keeps its relative clause, where a possessor follows its noun
_BRACKETS = {"(": ")", "[": "]", "-LRB-": "-RRB-"}
_DASHES = frozenset(["—", "--", "–", "-"])
_ASIDES = _DASHES | {*_BRACKETS, ";", ":", ","}
_POSSESSIVES = frozenset(["'s", "’s"])
_LOOSE = _ASIDES | DOUBLE_QUOTES | {"'", "’", "‘", ".", "`", "?", "!"}
_LABEL = re.compile(r"\d\d[a-z]?|\d[a-z]|[ivx]+")
_COMPANY_ENDINGS = frozenset(["inc", "ltd", "llc", "corp", "co", "plc", "tbk", "jr", "sr"])


@lru_cache
def _word_tests(language: Language) -> tuple[frozenset[str], Callable[[str], bool]]:
    """The words at which a phrase may be cut; and whether one is neither a mark, a number nor a determiner."""
    return _LOOSE | _POSSESSIVES | language.relatives, lru_cache(2**14)(
        lambda word: word[0].isalpha() and word.lower() not in language.determiners
    )


class Phrases:
    def __init__(self, passage: Passage, possessive: Mapping[int, bool], titles: Titles) -> None:
        self.passage, self.words, self.language = passage, passage.words, passage.language
        self.possessive, self.titles = possessive, titles
        self.cutting, self.may_be_in_name = _word_tests(self.language)

    def core(self, span: Span, clues: Clues) -> Span:
        start, end = span
        if end - start == 1:
            return span
        words, passage = self.words, self.passage
        if (
            end - start > _LONGEST_NAME
            or not self.cutting.isdisjoint(words[start:end])
            or passage.has_marks(start, end)
        ):
            parts = [self._trimmed(part) for part in self._parts(self._trimmed(span), clues)]
            start, end = self._shortened(self._named_part(parts, clues) if len(parts) > 1 else parts[0], clues)
            if end - start > 1 and words[end - 1] in _POSSESSIVES and not self._ends_name(end, clues):
                start, end = self._trimmed((start, end - 1))
        if end - start > 2 and self._is_clause(start, end):
            end -= 1
        return self.titles.bare(start, end, clues) if words[end - 1][0].isupper() else (start, end)

    def _is_clause(self, start: int, end: int) -> bool:
        """Whether a mention has taken in the verb of a whole short sentence, as in "A woman called"."""
        words, language = self.words, self.language
        return (
            end < len(words)
            and words[end] == "."
            and self.passage.sentence(start) == (start, end + 1)
            and language.is_past(words[end - 1])
            and language.function_words.isdisjoint(words[start + 1 : end])
        )

    def _trimmed(self, span: Span) -> Span:
        start, end = span
        words, marks = self.words, self.passage.marks
        while end - start > 1 and (words[start] in _LOOSE or start in marks):
            start += 1
        while end - start > 1 and (words[end - 1] in _LOOSE or end - 1 in marks):
            if words[end - 1] == "." and self.language.is_shortened(words[end - 2]):
                break
            end -= 1
        return start, end

    def _parts(self, span: Span, clues: Clues) -> list[Span]:
        """The phrases that commas, dashes and brackets set beside each other. What is in brackets is left out."""
        start, end = span
        words, parts, token = self.words, [], start + 1
        while token < end:
            if words[token] in _ASIDES and token not in self.passage.marks and not self._joins(token, end, clues):
                parts.append((start, token))
                if (closing := _BRACKETS.get(words[token])) is not None:
                    token = self._closing(token, end, closing)
                start = token + 1
            token += 1
        return [(a, b) for a, b in [*parts, (start, end)] if a < b] or [span]

    def _closing(self, token: int, end: int, bracket: str) -> int:
        return next((place for place in range(token, end) if self.words[place] == bracket), end)

    def _joins(self, token: int, end: int, clues: Clues) -> bool:
        """Whether a mark is inside a name: "Paris–Lyon", "4 ( b )", "Acme, Inc.", "Ana, Budi and Citra"."""
        words, language, passage = self.words, self.language, self.passage
        word, rest = words[token], words[token + 1 : min(end, token + 1 + _LONGEST_NAME)]
        if not rest:
            return False
        if word in _BRACKETS:
            number = words[token - 1 - (token > 1 and words[token - 1].islower())]  # "Pasal 5 ayat (2)"
            is_short = len(rest[0]) == 1 or _LABEL.fullmatch(rest[0])
            is_label = is_short and rest[1:2] == (_BRACKETS[word],) and number[-1] in "0123456789)"
            return is_label or (passage.is_attached(token) and rest[0].islower())
        if word == ",":
            if rest[0].lower().rstrip(".") in _COMPANY_ENDINGS or (words[token - 1] + rest[0]).isdigit():
                return True
            if self.gives_acronym(token):
                return False
            opens_aside = rest[0] in language.determiners or rest[0] in language.relatives
            same_case = rest[0][0].isupper() == words[token - 1][0].isupper() or rest[0] in language.conjunctions
            is_list = not language.conjunctions.isdisjoint(rest) and not self.titles.has_role(token + 1, token + 3)
            is_open = language.head_final and rest[0].islower() and rest[0] not in language.conjunctions
            if is_list and not (clues.person and is_open):  # unlike "a man, tall and lean"
                return same_case and not opens_aside
            return language.head_final and words[token - 1].islower() and self._goes_on(rest)
        if word == "-" and passage.document.text is None:
            return True
        between_numbers = words[token - 1][-1].isdigit() and rest[0][0].isdigit()
        return word in ("-", "–", ":") and (between_numbers or (word != ":" and passage.is_attached(token)))

    def gives_acronym(self, token: int) -> bool:
        """As in "the Federal Aviation Administration, or FAA", from the comma."""
        comma, conjunction, short, after = (*self.words[token : token + 4], "", "", "")[:4]
        is_short = short.isupper() and len(short) > 1 and not after[:1].isupper()
        return comma == "," and conjunction in ("or", "atau") and is_short and not self.words[token - 1].isupper()

    def _goes_on(self, rest: tuple[str, ...]) -> bool:
        """Whether a comma before these words may only part two adjectives: "a harsh, shrill note"."""
        plain = takewhile(lambda word: word not in self.language.function_words, rest)
        run = [word for word in plain if word not in (",", "-")]
        return len(run) > 1 and all(map(str.islower, run)) and not run[-1].endswith(("ly", "ed"))

    def _named_part(self, parts: list[Span], clues: Clues) -> Span:
        """Of "Gubernur Jawa Timur, Dewi Anggraini" and "Ann Lee, Mayor of Leeds", the person's own name."""
        words, language = self.words, self.language
        first = parts[0]
        parts = [self._shortened(part, clues) for part in parts if words[part[0]] not in language.relatives] or [first]
        names = [
            (start, end)
            for start, end in parts
            if self.is_proper((start, end), clues) and not self.titles.has_role(start, end)
            if (start, end) == parts[0] or not self._is_degree(start, end)
        ]
        if not names:
            return first
        if recurring := [part for part in names if part != parts[0] and words[part[0]] in clues.openers]:
            return names[0] if names[0] == parts[0] and language.head_final else recurring[0]
        if language.head_final:
            ends_in_place = words[first[1] - 1][0].isupper() and not self.titles.has_role(*first)
            return first if names[0] != parts[0] and ends_in_place and not clues.person else names[0]
        if (
            names[0] == first
            and first[1] - first[0] < LONGEST_PERSON
            and not any(map(str.isupper, words[first[0] : first[1]]))
        ):
            return first  # "Irawan (25), warga Ciawi, Kabupaten Bogor"
        if clues.person or self.titles.has_role(*first):
            return names[-1]
        return first if words[first[1] - 1][0].isupper() else names[0]  # "sebuah desa di Bogor, Jawa Barat"

    def _is_degree(self, start: int, end: int) -> bool:
        return all(
            word.isupper() or len(word) < 3 or word.lower() in self.language.abbreviations
            for word in self.words[start:end]
        )

    def _shortened(self, span: Span, clues: Clues) -> Span:
        """Without a relative clause, and a long phrase without its prepositional phrases."""
        start, end = span
        language, size = self.language, end - start
        for token in range(start + 1, end):
            word = self.words[token]
            if word in language.relatives:
                is_noun = self.words[token - 1].lower() not in language.function_words
                is_cut = language.head_final or size > _LONGEST_CLAUSE or self.is_proper((start, token), clues)
            else:
                is_noun = token - start > 2 and word not in _POSSESSIVES
                is_cut = size > _LONGEST_NAME and word in language.phrase_breaks
            if is_cut and is_noun:
                return self._trimmed((start, token))
        return span

    def _ends_name(self, end: int, clues: Clues) -> bool:
        """Whether the "'s" before this token is that of "McDonald's". A model may take such a name for a person's."""
        after = self.passage.neighbours(end, min(end + 3, self.passage.sentence(end - 1)[1]))
        has_capital = self.words[end - 2][0].isupper()
        if clues.person and (clues.genders != "n" or not has_capital):
            return has_capital and not clues.genders and self.language.is_finite(after)
        owns = self.language.owns_next(after)
        return not (owns if owns is not None else self.possessive.get(end - 1, not has_capital))

    def is_proper(self, span: Span, clues: Clues) -> bool:
        start, end = span
        determiners, first = self.language.determiners, self.words[start]
        if (last := self.words[end - 1]).isalpha() and last.islower() and (last not in determiners or end - start == 1):
            return False
        if end - start == 1 and last.isalpha():
            return not (last.lower() in determiners or self.language.pronoun(last) or self.is_common(span, clues))
        words: Sequence[str] = first, last
        if not (self.may_be_in_name(first) and self.may_be_in_name(last)):
            words = list(filter(self.may_be_in_name, self.words[start:end]))
        if not words or words[0].islower() or words[-1].islower() or self.language.pronoun(words[0]):
            return False
        return words[0] != first or not self.is_common(span, clues)

    def _is_quoted(self, start: int, end: int) -> bool:
        return (
            start > 0 and end < len(self.words) and DOUBLE_QUOTES.issuperset((self.words[start - 1], self.words[end]))
        )

    def is_common(self, span: Span, clues: Clues) -> bool:
        """Whether the first word has a capital only because it starts a sentence. In doubt, it is a name's."""
        start, end = span
        word, language = self.words[start], self.language
        if not word[0].isupper() or not self.passage.starts_sentence(start) or not (word[1:].islower() or word == "A"):
            return False
        lower = word.lower()
        if end - start > 1 and self.words[end - 1].istitle() and self._is_quoted(start, end):  # "The Blue Sky"
            return False
        if lower in language.determiners or lower in language.pronouns or lower in language.numerals:
            return True
        following = self.words[start + 1] if end - start > 1 else ""
        if (following and not following[0].islower()) or following in _POSSESSIVES:
            return False
        if self.passage.has_inner_word(word, start):
            return False
        if lower in language.roles or language.refer_back(lower, None) is None:
            return True
        if (following or not clues.person) and self.passage.has_inner_word(lower, start):  # but "Bill paid the bill"
            return True
        if following in language.conjunctions or following in language.relatives:
            return False
        if following and not language.head_final:
            return True
        return bool(language.common_word.fullmatch(lower)) and (clues.plural or bool(following))
