"""Replacing pronouns with the names of their entities, and leaving every other character alone."""

from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator, Mapping
from operator import attrgetter

from msgspec import Struct

from coref_cnn.common.document import Span, reading_order
from coref_cnn.entities.confidence import Judgement
from coref_cnn.entities.names import Named, Names
from coref_cnn.languages.base import Pronoun, Replacement, Site

_MAX_DEPTH = 4  # of names inside names: "Tono's aunt's friend"
_BEFORE, _AFTER = 4, 12  # the neighbours that a language sees
_LONGEST_LINK = 3  # tokens between two mentions that say the same: "is now", ", or"
_TO_SUBJECT = 3  # tokens between a subject and its object: "has always paid"
_SPAN = attrgetter("span")
_POSSESSIVES = ("'s", "’s", "'", "’")


class Change(Struct, frozen=True, gc=False):
    start: int  # tokens
    end: int
    text: str
    mention: Span
    entity: Named
    antecedent: Span  # the nearest mention before it with the words that it gets, or else the first
    probability: float


class _Target(Struct, frozen=True, gc=False):
    span: Span
    place: int  # among its entity's mentions
    entity: Named  # as it is called here
    antecedent: Span


class Editor:
    def __init__(self, names: Names, possessive: Mapping[int, bool], judgement: Judgement, least: float) -> None:
        self.names, self.passage, self.language, self.words = names, names.passage, names.language, names.passage.words
        self.possessive, self.least = possessive, least
        self.probabilities, self.fallbacks = judgement
        self.spellings: dict[Span, str | None] = {}  # by the mention that gives it; None while it is being built
        self.depth = 0
        self.pronouns = sorted(self._targets(descriptions=False), key=_SPAN)

    def changes(self, all_mentions: bool, types: Container[str | None] | None, brackets: bool) -> list[Change]:
        """In reading order, and apart."""
        targets = self.pronouns
        if all_mentions:
            targets = sorted(self._targets(descriptions=True), key=lambda target: reading_order(target.span))
        if not targets:
            return []
        wanted = (target for target in targets if types is None or target.entity.type in types)
        return list(_apart(map(self._bracketed if brackets else self._replaced, wanted)))

    def _targets(self, descriptions: bool) -> Iterator[_Target]:
        """First and second persons stay, since the verb agrees with them."""
        for named in self.names.of_clusters:
            if not ((descriptions or named.has_third_person) and named.may_be_edited):
                continue
            wordings, antecedent = named.wordings, named.source
            for place, (span, pronoun) in enumerate(zip(named.mentions, named.pronouns, strict=True)):
                is_wanted = pronoun.person == 3 if pronoun else descriptions and self._lacks_the_name(span, named)
                if is_wanted and self.probabilities.get(span, 1.0) >= self.least:
                    if (fallback := self.fallbacks.get(span)) and fallback in named.cores:
                        yield _Target(span, place, named.called_as(fallback), fallback)
                    else:
                        yield _Target(span, place, named, antecedent)
                elif not pronoun and wordings.get(span) == wordings[named.source]:
                    antecedent = span

    def _lacks_the_name(self, span: Span, named: Named) -> bool:
        name = self.names.key(named.core)
        return span in named.cores and not name.issubset(map(str.lower, self.words[slice(*span)]))

    def _name(self, target: _Target) -> str | None:
        """What the entity is called at this mention."""
        named = target.entity
        (start, end), (first, stop) = target.span, named.core
        if (first < end and start < stop) or self._is_equated(target) or not (name := self._spelling(named)):
            return None
        if self.words[end - 1].lower() in self.language.clitics and self._is_fixed(end - 1):
            return None
        if named.form == "name" and name[0].isupper():
            return name
        if self.language.is_denied(self.words[max(first - 2, self.passage.sentence(first)[0]) : first], name):
            return None
        speaks = (
            pronoun and pronoun.person in (1, 2) for pronoun in map(self.language.pronoun, self.words[first:stop])
        )
        if any(speaks) and not self.passage.same_voice(first, start):  # "my sister"
            return None
        return self.language.refer_back(name, named.pronouns[target.place])

    def _is_fixed(self, token: int) -> bool:
        first, stop = self.passage.sentence(token)
        return self.language.is_fixed(
            self.words[max(first, token - _BEFORE) : token], self.words[token + 1 : min(stop, token + 2)]
        )

    def _spelling(self, named: Named) -> str | None:
        """An entity's name, with its own pronouns resolved."""
        if named.source not in self.spellings and self.depth <= _MAX_DEPTH:
            start, end = named.core
            self.spellings[named.source] = None
            self.depth += 1
            first, stop = (bisect_left(self.pronouns, (edge,), key=_SPAN) for edge in named.core)
            inner = self.pronouns[first:stop]
            changes = _apart(self._replaced(target, capital=False) for target in inner)
            replaced = {
                change.start: (change.end, change.text)
                for change in changes
                if start <= change.start < change.end <= end
            }
            self.depth -= 1
            self.spellings[named.source] = self.names.spelling(named, replaced)
        return self.spellings.get(named.source)

    def _is_equated(self, target: _Target) -> bool:
        """Whether the mention is a predicate, or stands beside its own name: no "Ann Lee is Ann Lee"."""
        named, (start, end) = target.entity, target.span
        copulas, words = self.language.copulas, self.words
        is_pronoun = named.pronouns[target.place] is not None
        if not is_pronoun and not copulas.isdisjoint(words[max(start - 2, self.passage.sentence(start)[0]) : start]):
            return True
        for other in named.mentions[max(target.place - 1, 0) : target.place + 2]:
            first, stop = min(end, other[1]), max(start, other[0])
            if other == target.span or stop - first > _LONGEST_LINK or (is_pronoun and other not in named.cores):
                continue
            if self.passage.sentence(start) == self.passage.sentence(other[0]):
                between = words[first:stop]
                if is_pronoun:
                    is_subject = other[0] >= end and (not between or self._equates(between))
                    # "Ann is a nurse" may stand for "She is a nurse".
                    if is_subject and not (between and self.names.key(named.core).isdisjoint(self.names.key(other))):
                        return True
                elif not copulas.isdisjoint(between) or not any(map(str.isalnum, between)):
                    return True
        return False

    def _equates(self, between: tuple[str, ...]) -> bool:
        """As "is now" does. In "he is alone, Ed cooks" and "they are late and people wait", a new clause starts."""
        language = self.language
        starts_clause = between[-1] in language.conjunctions or (between[-1] == "," and len(between) > 2)
        return between[0] in language.copulas and not starts_clause

    def _replaced(self, target: _Target, capital: bool = True) -> Change | None:
        if (name := self._name(target)) is None:
            return None
        named, (start, end), passage = target.entity, target.span, self.passage
        if pronoun := named.pronouns[target.place]:
            start = end - 1  # the language finds the rest of "dirinya" and "his or her"
            replacement = self._for_pronoun(start, pronoun, target, name)
        else:
            end -= end - start > 1 and self.words[end - 1] in _POSSESSIVES
            replacement = self._for_description((start, end), named, name)
        if replacement is None:
            return None
        start, end, text = start - replacement.tokens_before, end + replacement.tokens_after, replacement.text
        if passage.has_marks(start, end):
            return None
        if (
            capital
            and self.words[start][0].isupper()
            and text.partition(" ")[0].islower()
            and passage.starts_sentence(start)
        ):
            text = text[0].upper() + text[1:]
        if text.endswith(".") and self.words[end : end + 1] == (".",):  # Acme Inc.
            text = text[:-1]
        return self._change(start, end, text, target)

    def _for_pronoun(self, token: int, pronoun: Pronoun, target: _Target, name: str) -> Replacement | None:
        passage, word, named = self.passage, self.words[token], target.entity
        if (own := self.language.pronoun(word)) is None or own.reflexive:
            return None
        first, stop = passage.sentence(token)
        site = Site(
            word,
            passage.neighbours(max(first, token - _BEFORE), token),
            passage.neighbours(token + 1, min(stop, token + 1 + _AFTER)),
            passage.is_attached(token),
            passage.is_attached(token + 1),
            self.possessive.get(token),
            self._is_plural(named, pronoun),
            target.place > 0 and max(first, token - _TO_SUBJECT - 1) < named.mentions[target.place - 1][1] < token,
        )
        return self.language.replace_pronoun(site, name)

    def _is_plural(self, named: Named, pronoun: Pronoun | None) -> bool | None:
        """A name with "and" in it is of one firm where it is called "it"."""
        plural = self.language.is_plural(self.words[slice(*named.core)])
        return None if plural and named.form == "name" and pronoun and not pronoun.plural else plural

    def _for_description(self, span: Span, named: Named, name: str) -> Replacement | None:
        own, other = self.language.is_plural(self.words[slice(*span)]), self._is_plural(named, None)
        disagrees = self.language.head_final and bool(own) != bool(other)
        is_quantified = self.language.refer_back(self.passage.spelled(*span), None) is None
        return None if disagrees or is_quantified else Replacement(name)

    def _bracketed(self, target: _Target) -> Change | None:
        """The name goes after the whole word: "She's [Ann]", "sepedanya [Sari]"."""
        pronoun, (start, end) = target.entity.pronouns[target.place], target.span
        if (pronoun and pronoun.reflexive) or (name := self._name(target)) is None:
            return None
        passage, stop = self.passage, self.passage.sentence(start)[1]
        while end < stop and self.words[end][-1].isalpha() and passage.is_attached(end):
            end += 1
        return self._change(start, end, f"{passage.text[slice(*passage.characters(start, end))]} [{name}]", target)

    def _change(self, start: int, end: int, text: str, target: _Target) -> Change | None:
        if self.passage.is_protected(start, end):
            return None
        probability = self.probabilities.get(target.span, 1.0)
        return Change(start, end, text, target.span, target.entity, target.antecedent, probability)


def _apart(changes: Iterable[Change | None]) -> Iterator[Change]:
    reached = 0
    for change in changes:
        if change and change.start >= reached:
            reached = change.end
            yield change
