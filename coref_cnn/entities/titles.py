"""Where a person's own name starts and ends, among the titles and offices around it."""

import re
from collections.abc import Container, Mapping
from itertools import chain

from msgspec import Struct

from coref_cnn.common.document import Span
from coref_cnn.entities.passage import Passage

LONGEST_PERSON = 4  # words
_PARTICLES = frozenset("van von der den de del della da di du dos la le el al bin ibn ben ap ter ten y n".split())
_AFFILIATIONS = frozenset(["for", "from", "at", "with", "of"])
_NATIONALITY = re.compile(r".{3,}(?:an|ese|ish)")


class Clues(Struct, frozen=True, gc=False):
    """What the other mentions of an entity say about this one."""

    person: bool = False
    plural: bool = False  # a plural pronoun stands for it, and it is not known to be an organisation or a place
    openers: Container[str] = ()  # the words that its mentions start with
    genders: str = ""  # those that its pronouns show, of "m", "f" and "n"


class Titles:
    def __init__(self, passage: Passage, lone: Mapping[Span, str | None]) -> None:
        """`lone` are the names that the model found in no chain, with their types."""
        self.passage, self.words, self.language, self.lone = passage, passage.words, passage.language, lone
        self._shortest: dict[int, int] | None = None

    def _follows_mention(self, token: int, start: int) -> bool:
        """Whether one that starts after `start` ends before this token."""
        if self._shortest is None:
            self._shortest = {b: a for a, b in sorted(chain(self.lone, *self.passage.document.clusters or ()))}
        return self._shortest.get(token, start) > start

    def has_role(self, start: int, end: int) -> bool:
        """Whether an office heads the phrase: "Mayor of Leeds", but not "Mayor Ann Lee"."""
        language, words = self.language, self.words[start:end]
        if not language.head_final:
            return words[0].lower() in language.roles
        stop = 1
        while stop < len(words) and words[stop] not in language.phrase_breaks:
            stop += 1
        return words[stop - 1].lower() in language.roles

    def bare(self, start: int, end: int, clues: Clues) -> Span:
        """The end of "the actor Tom Reyes" or "Menteri Keuangan Sri Lestari", if anything shows where it starts."""
        words, language = self.words, self.language
        first = end - 1  # of the last run of capitals
        while first > start and (words[first - 1][0].isupper() or words[first - 1] == "."):
            first -= 1
        if first > start and words[first - 1] in language.copulas:  # "a man named Tom"
            return first, end
        if not language.head_final:
            start = self._after_office(start, first, end, clues)
        elif clues.person:
            start, end = self._after_noun(start, first, end, clues)
        return (self._after_rank(start, end), end) if clues.person and end - start > 2 else (start, end)

    def _after_noun(self, start: int, first: int, end: int, clues: Clues) -> Span:
        words, language = self.words, self.language
        if first == start:
            return start, end
        before = words[first - 1]
        if before in _AFFILIATIONS:  # "Ann Lee from Acme", unlike "the Grand Duke of York"
            own = words[start : first - 1]
            is_name = len(own) > 1 and all(word.istitle() and not self._is_title(word) for word in own)
            is_shown = before != "of" or (is_name and own[-1] in clues.openers)
            return (start, first - 1) if is_name and is_shown else (start, end)
        is_noun = before.isalpha() and before not in language.function_words
        is_particle = before in _PARTICLES and first - 1 > start  # "Ann van Dam"
        is_kind = (  # "a young American"
            end - first == 1
            and words[first] not in clues.openers
            and words[start].lower() in language.determiners - language.possessive_determiners | {"no"}
            and (words[start].lower() != "the" or _NATIONALITY.fullmatch(words[first]))
        )
        if is_noun and not (is_particle or is_kind) and language.phrase_breaks.isdisjoint(words[start:first]):
            return first, end
        return start, end

    def _after_office(self, start: int, first: int, end: int, clues: Clues) -> int:
        """The name starts as another mention does, or after the last organisation or place, or after the office."""
        words, language = self.words, self.language
        has_role = words[start].lower() in language.roles
        if not (has_role or (first > start and clues.person)):
            return start
        places = [
            token for token in range(max(first, start + 1, end - LONGEST_PERSON), end) if words[token][0].isupper()
        ]
        for token in places:
            follows_mention = has_role and clues.person and self._follows_mention(token, start)
            if words[token] in clues.openers or follows_mention:
                if words[token].lower() in language.roles:
                    return start
                is_surname = token == end - 1 and not follows_mention
                return self._after_common_words(start, places, end, clues) if is_surname and first > start else token
        return self._after_common_words(start, places, end, clues) if clues.person else start

    def _after_common_words(self, start: int, places: list[int], end: int, clues: Clues) -> int:
        """Only a model that gives types finds enough of the places in "Gubernur Jawa Timur" to be trusted here."""
        words, first = self.words, end
        if self.passage.document.entity_types and self.passage.is_running_text(start):
            for token in reversed(places):
                word = words[token]
                is_common = self._is_title(word) or self.language.common_word.fullmatch(word.lower())
                if token + 1 != first or is_common or not word.istitle() or self._follows_mention(first, start):
                    break
                first = token
        left = words[first - 1].lower()
        if (
            1 < end - first < LONGEST_PERSON
            and left not in self.language.name_openers
            and left not in self.language.function_words
        ):
            return first
        return end - 1 if words[end - 1] in clues.openers else start

    def _is_title(self, word: str) -> bool:
        word, language = word.lower(), self.language
        return (
            word in language.roles
            or word in language.office_words
            or word in language.name_openers
            or word in language.genders
            or word in language.determiners
        )

    def _after_rank(self, start: int, end: int) -> int:
        """A full name needs none: "Kombes Pol. Argo Yuwono", "Governor Ann Lee"."""
        words, language = self.words, self.language
        for token in range(end - 3, start - 1, -1):
            if words[token].lower().rstrip(".") in language.ranks:
                rest = words[(first := token + 1 + (words[token + 1] == ".")) : end]
                is_name = all(word[0].isupper() and not self._is_title(word) for word in rest if word != ".")
                is_whole = all(
                    word[0].isupper() or word == "." or word in language.ranks for word in words[start:token]
                )
                return first if is_name and is_whole and sum(map(str.istitle, rest)) > 1 else start
        return start
