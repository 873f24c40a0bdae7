"""Hard cases from easy ones. In natural text a pronoun is mostly the last subject; these changes break that habit.

The changed text carries no labels: the teacher reads it afresh.
"""

import random
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from coref_cnn.common.document import Span
from coref_cnn.distilling.shards import Lesson
from coref_cnn.features.mention_types import MENTION_TYPES
from coref_cnn.languages.base import Language, Pronoun

_CAST_SIZE = 5000  # of each kind
_SHORT_CASE = 30  # tokens; a longer case is made less often, in proportion
_LONGEST_CASE = 110
_LONGEST_PHRASE = 4
_LONGEST_ASIDE = 16
_RECAST, _LOWER_CASE = 0.6, 0.12  # how often
_POSSESSIVE = ("'s", "’s")
_OTHER_GENDER = {"m": "f", "f": "m"}
_PERSONS = ("m", "f", "person")
_FLIPPED = dict(
    pair.split("/") for pair in "he/she him/her his/her himself/herself she/he hers/his herself/himself".split()
)


class _Frames(NamedTuple):
    before: tuple[str, ...]  # a sentence
    after: tuple[str, ...]  # a sentence, ahead of its full stop
    quotation: tuple[str, ...]


_FRAMES = {
    "en": _Frames(
        ("{} said that ", "According to {}, ", "{} heard that ", "Unlike {}, ", "While {} waited, ", "{} knew "),
        (" with {}", " for {}", " without {}", " in front of {}", " because of {}", " before {} arrived", ", {} said"),
        ('"{said}," {who} said.', '{who} said, "{said}."', "“{said},” said {who}.", '"{said}," {who} told {whom}.'),
    ),
    "id": _Frames(
        ("Menurut {}, ", "{} bilang ", "{} mengatakan, ", "{} tahu bahwa ", "Saat {} datang, ", "Kata {}, "),
        (" bersama {}", " untuk {}", " di depan {}", " tanpa {}", " sebelum {} tiba", " dengan {}", ", kata {}"),
        (
            '"{said}," kata {who}.',
            '{who} berkata, "{said}."',
            "“{said},” ujar {who}.",
            '"{said}," ucap {who} kepada {whom}.',
        ),
    ),
}


class _Mention(NamedTuple):
    start: int
    end: int  # without a final 's
    entity: int
    kind: str  # of its entity: m, f, person, several, a mention type, or "" if nothing tells
    pronoun: Pronoun | None
    is_plain: bool  # a short name or description, with no other mention in it


def _mentions(lesson: Lesson, language: Language) -> list[_Mention]:
    labels, tokens = lesson.labels.select(lesson.labels.is_mention > 0.5), lesson.document.tokens
    rows = list(
        zip(labels.start.tolist(), labels.end.tolist(), labels.entity.tolist(), labels.type.tolist(), strict=True)
    )
    pronouns = [language.pronouns.get(tokens[start].lower()) if end - start == 1 else None for start, end, *_ in rows]
    signs: dict[int, set[str]] = defaultdict(set)
    for (_, _, entity, type), pronoun in zip(rows, pronouns, strict=True):
        if pronoun and pronoun.person == 3:
            singular = pronoun.gender if pronoun.gender in _OTHER_GENDER else MENTION_TYPES[type]
            signs[entity].add("several" if pronoun.plural else singular)
    mentions = []
    for row, ((start, end, entity, type), pronoun) in enumerate(zip(rows, pronouns, strict=True)):
        holds_another = row + 1 < len(rows) and rows[row + 1][0] < end
        end -= end - start > 1 and tokens[end - 1] in _POSSESSIVE
        is_words = all(token[0].isalpha() and token.lower() not in language.pronouns for token in tokens[start:end])
        is_plain = is_words and not holds_another and end - start <= _LONGEST_PHRASE
        kind = next(iter(signs[entity])) if len(signs[entity]) == 1 else ""
        is_plain &= kind not in _PERSONS or MENTION_TYPES[type] == "person"
        mentions.append(_Mention(start, end, entity, kind, pronoun, is_plain))
    return mentions


class _Case:
    """Some sentences of a text, and the changes made to them so far."""

    def __init__(self, lesson: Lesson, sentences: list[Span], mentions: list[_Mention], common: set[str]) -> None:
        self.common, self.firsts = common, {start for start, _ in sentences}
        self.has_turns = bool(lesson.document.speakers)
        self.tokens, (self.text, self.offsets) = lesson.document.tokens, lesson.document.layout()
        self.sentences, self.start, self.end = sentences, sentences[0][0], sentences[-1][1]
        self.mentions = [mention for mention in mentions if self.start <= mention.start < self.end]
        self.changes: dict[Span, str] = {}  # by characters
        self.names: dict[int, str] = {}  # of the entities that were renamed

    def characters(self, start: int, end: int) -> Span:
        return int(self.offsets[start, 0]), int(self.offsets[end - 1, 1])

    def words(self, start: int, end: int) -> str:
        """As they would stand inside a sentence."""
        words, first = self.text[slice(*self.characters(start, end))], self.tokens[start]
        is_common = start in self.firsts and first.lower() in self.common and first == first.capitalize()
        return words[0].lower() + words[1:] if is_common else words

    def replace(self, start: int, end: int, words: str) -> None:
        opens = start in self.firsts and self.tokens[start][0].isupper()
        self.changes[self.characters(start, end)] = words[0].upper() + words[1:] if opens else words

    def insert(self, character: int, words: str) -> None:
        self.changes[character, character] = words

    def rename(self, entity: int, words: str) -> None:
        self.names[entity] = words
        for mention in self.mentions:
            if mention.entity == entity and not mention.pronoun:
                self.replace(mention.start, mention.end, words)

    def entities(self, *kinds: str) -> list[_Mention]:
        """A plain mention of each entity of these kinds."""
        return list({one.entity: one for one in self.mentions if one.is_plain and one.kind in kinds}.values())

    def __str__(self) -> str:
        at, stop = self.characters(self.start, self.end)
        parts = []
        for (start, end), words in sorted(self.changes.items()):
            if start >= at:
                parts += [self.text[at:start], words]
                at = end
        return "".join([*parts, self.text[at:stop]])


class HardCases:
    """Its cast of names, descriptions and asides grows with each text that it reads."""

    def __init__(self, language: Language) -> None:
        self.language, self.frames = language, _FRAMES.get(language.code)
        self.cast: dict[str, deque[str]] = defaultdict(lambda: deque(maxlen=_CAST_SIZE))
        self.common: set[str] = set()  # words that have been met in lower case
        self.changes = [self._flip_gender, self._exchange, self._shift_topic]
        self.changes += [self._second_person, self._second_person, self._quote] if self.frames else []

    def learn(self, lesson: Lesson) -> None:
        if not (mentions := _mentions(lesson, self.language)):
            return
        whole = _Case(lesson, lesson.document.sentence_spans, mentions, self.common)
        ends = dict(whole.sentences)
        if not whole.text.islower() and not whole.has_turns:
            self.common.update(token for token in whole.tokens if token.islower() and token != "i")
        for kind, words in dict.fromkeys((one.kind, whole.words(*one[:2])) for one in mentions if one.is_plain):
            self.cast[kind].append(words)
        for one in mentions:  # an aside is a short sentence about someone, which needs no context
            if (
                one.is_plain
                and one.kind in _PERSONS
                and 3 < (end := ends.get(one.start, 0)) - one.start <= _LONGEST_ASIDE
            ):
                rest = whole.tokens[one.end : end]
                if rest[-1:] == (".",) and all(
                    word.isalpha() and word not in self.language.pronouns for word in rest[:-1]
                ):
                    self.cast["aside"].append(whole.text[slice(*whole.characters(one.start, end))])

    def make(self, lesson: Lesson, rate: float, rng: random.Random) -> Iterator[str]:
        """About `rate` variants of each short run of sentences that leads from a name or description to its pronoun."""
        mentions, sentences = _mentions(lesson, self.language), lesson.document.sentence_spans
        numbers = np.searchsorted(lesson.document.sentence_ends, [one.start for one in mentions], "right").tolist()
        named: dict[int, int] = {}
        runs: dict[int, int] = {}  # the first sentence for each last one
        for one, number in zip(mentions, numbers, strict=True):
            if not one.pronoun:
                named[one.entity] = number
            elif one.pronoun.person == 3 and one.entity in named:
                runs[number] = min(runs.get(number, number), named[one.entity])
        for last, first in runs.items():
            first = 0 if sentences[last][1] <= 2 * _SHORT_CASE else first
            size = sentences[last][1] - sentences[first][0]
            for _ in range(int(rate * min(1, _SHORT_CASE / size) + rng.random()) * (size <= _LONGEST_CASE)):
                case = _Case(lesson, sentences[first : last + 1], mentions, self.common)
                unchanged = str(case)
                if rng.random() < _RECAST:
                    self._recast(case, rng)
                any(change(case, rng) for change in rng.sample(self.changes, len(self.changes)))
                if (text := str(case).lower() if rng.random() < _LOWER_CASE else str(case)) != unchanged:
                    yield text

    def _someone(self, rng: random.Random, *kinds: str) -> str | None:
        choices = [self.cast[kind] for kind in kinds if self.cast[kind]]
        return rng.choice(rng.choice(choices)) if choices else None

    def _recast(self, case: _Case, rng: random.Random) -> None:
        for one in case.entities(*_PERSONS, "organisation"):
            if words := self._someone(rng, one.kind):
                case.rename(one.entity, words)

    def _flip_gender(self, case: _Case, rng: random.Random) -> bool:
        people = case.entities(*_OTHER_GENDER)
        if not people or not (words := self._someone(rng, _OTHER_GENDER[(person := rng.choice(people)).kind])):
            return False
        case.rename(person.entity, words)
        for one in case.mentions:
            if one.entity == person.entity and one.pronoun and one.pronoun.gender in _OTHER_GENDER:
                word, following = case.tokens[one.start].lower(), "".join(case.tokens[one.end : one.end + 1]).lower()
                her = "him" if self.language.is_object("", word, following) else "his"
                case.replace(one.start, one.end, _FLIPPED.get(word, her))
        return True

    def _exchange(self, case: _Case, rng: random.Random) -> bool:
        """Two people change places and the pronouns stay, so that these must follow gender."""
        men, women = case.entities("m"), case.entities("f")
        if not (men and women):
            return False
        pair = rng.choice(men), rng.choice(women)
        names = [case.names.get(one.entity) or case.words(one.start, one.end) for one in pair]
        for one, words in zip(pair, reversed(names), strict=True):
            case.rename(one.entity, words)
        return True

    def _shift_topic(self, case: _Case, rng: random.Random) -> bool:
        if aside := not case.has_turns and self._someone(rng, "aside"):
            start, end = rng.choice([case.sentences[0], case.sentences[-1]])
            case.insert(case.characters(start, end)[0], f"{aside} ")
        return bool(aside)

    def _statements(self, case: _Case) -> list[Span]:
        """The sentences that end in a full stop and hold no quotation or speaker's name."""
        return [
            (start, end)
            for start, end in case.sentences
            if end - start > 2 and case.tokens[end - 1] == "." and set('"“”:').isdisjoint(case.tokens[start:end])
            if case.tokens[start].isalpha()
        ]

    def _second_person(self, case: _Case, rng: random.Random) -> bool:
        assert self.frames
        if not (statements := self._statements(case)) or not (who := self._someone(rng, *_PERSONS, "several")):
            return False
        start, end = statements[0]
        if rng.random() < 0.5:
            case.insert(case.characters(start, end)[1] - 1, rng.choice(self.frames.after).format(who))
        else:
            opening, first = rng.choice(self.frames.before).format(who), case.characters(start, start + 1)
            case.insert(first[0], opening[0].upper() + opening[1:])
            if not any(span[0] == first[0] < span[1] for span in case.changes):
                case.changes[first] = case.words(start, start + 1)
        return True

    def _quote(self, case: _Case, rng: random.Random) -> bool:
        assert self.frames
        who, whom = (self._someone(rng, *_PERSONS) for _ in range(2))
        if not (statements := self._statements(case)) or not who:
            return False
        start, end = case.characters(*rng.choice(statements))
        before, after = (part.format(who=who, whom=whom) for part in rng.choice(self.frames.quotation).split("{said}"))
        case.insert(start, before[0].upper() + before[1:])
        case.changes[end - 1, end] = after
        return True
