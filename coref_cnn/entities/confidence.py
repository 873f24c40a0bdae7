"""How likely it is that a mention is of the entity that its cluster is named after.

Each mention's odds are shared out among its candidate antecedents and "none". The shares, multiplied along every
path to a mention that spells the name, give a first probability. A logistic regression, fitted on development data,
corrects it for the mistakes that a model makes without knowing.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress, count, filterfalse, repeat
from math import exp, log, log1p
from operator import mul
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple, replace

from coref_cnn.clustering import Links
from coref_cnn.common.arrays import Array
from coref_cnn.common.document import Span
from coref_cnn.config.settings import Calibration
from coref_cnn.entities.names import Named, Wording
from coref_cnn.entities.passage import Passage
from coref_cnn.features.mention_types import MENTION_TYPES

DIGITS = 4
_PERSON = MENTION_TYPES.index("person")
_LEAST_SHARE = 0.002
_SUREST = 0.998  # shares and confidences count up to this
_SUREST_LOG_ODDS = log(_SUREST / (1 - _SUREST))
_SURE_ODDS = 1e6  # those of a link with probability 1
_WORDS_IN_VIEW = 30
_NEAR = 2  # tokens between two mentions of one clause
_VIEW = 6  # the mentions before a pronoun among which a reader would look
_PERSONS_VIEW = 15  # and for another person
_SUREST_LINK = 10
_LIKELY = 2.0  # log odds


class Signs(Struct, gc=False):
    """What is known about one pronoun and the name that it would get."""

    bias: float
    path: float  # log odds that its links lead to the name
    link: float  # log odds of its links into the cluster, against "none"
    pronoun_found: float  # log odds that it is a mention
    name_found: float  # and that the name's span is one
    distance: float  # log tokens since the name was last spelled
    follows_name: float  # it is no object, and only a word or two part it from the name: "Ann packed her bag"
    bound: float  # it is an object, as near to a mention of its entity: "Ann thanked her"
    rivals: float  # log count of other entities' names among the mentions just before
    crowd: float  # and of all those mentions
    capitals: float  # log count of the words with a capital just before, apart from the name's
    other_words: float  # and of all those words
    clash: float  # the share of the cluster's pronouns with another number or gender
    wrong_number: float  # of the name
    wrong_gender: float  # of a title or noun in the name
    own_speech: float  # its entity would be the one who says it, or who is spoken to
    in_heading: float  # the name comes from a heading, a dateline or a label
    repeats: float  # log count of the mentions that spell the name
    steps: float  # log count of the links that lead to it
    before_name: float  # the pronoun comes first
    same_sentence: float  # as the name
    person: float  # the entity is one
    plural: float  # the pronoun is
    other_wording: float  # its links reach other words for the entity before they reach the name
    sure_path: float  # how far `path` is past likely: a large model is wrong more often than such odds say
    contested: float  # it is "he" or "she", and another person who could be called so was just named


SIGNS = Signs.__struct_fields__

# For a model without a calibration of its own: near the weights of the fast models, which are the least trusting.
DEFAULT_CALIBRATION = Calibration(
    weights={
        "bias": -0.8,
        "path": 0.5,
        "pronoun_found": 0.1,
        "distance": -0.15,
        "follows_name": 0.4,
        "bound": -0.8,
        "rivals": -0.1,
        "crowd": 0.3,
        "capitals": -0.25,
        "clash": -0.9,
        "wrong_number": -0.5,
        "wrong_gender": -1.0,
        "own_speech": -1.4,
        "in_heading": -0.2,
        "other_wording": -0.7,
    },
    min_probability=0.9,
)


def _log_odds(probability: float) -> float:
    if 1 - _SUREST < probability < _SUREST:
        return log(probability / (1 - probability))
    return _SUREST_LOG_ODDS if probability > 0.5 else -_SUREST_LOG_ODDS


def _against_titles(passage: Passage, spans: Array, links: Links, names: Iterable[tuple[Span, int]]) -> list[int]:
    """The rows that link "she" to "Mr. Smith". Whatever odds a model gives them, they take none from "Mrs. Jones"."""
    words, language = passage.words, passage.language
    if not language.genders:
        return []
    titled = {
        mention: gender
        for (start, end), mention in names
        if (title := words[start].lower().rstrip(".")) in language.titles and (gender := language.genders.get(title))
        if all(map(str.istitle, words[start:end]))
    }
    if not titled:
        return []
    rows = np.flatnonzero(np.isin(links.antecedent, list(titled))).tolist()
    return [
        row
        for row, (start, end) in zip(rows, spans[links.anaphor[rows]].tolist(), strict=True)
        if end - start == 1 and (pronoun := language.pronouns.get(words[start].lower()))
        if pronoun.gender in ("m", "f") and pronoun.gender != titled[links.antecedent[row]]
    ]


class Judgement(NamedTuple):
    probabilities: Mapping[Span, float]
    fallbacks: Mapping[Span, Span]  # the pronouns that get a nearer mention's words, in place of their entity's name


class _Route(Struct, gc=False):
    """Where a mention's links lead, within its cluster."""

    path: float  # the probability that it is to the name
    first: float  # and to the first mention
    inside: float  # that the first of them stays in the cluster
    steps: int  # the likeliest links, from here to the name
    nearest: Span | None  # the first mention that is no pronoun, along those
    nearest_path: float  # the probability that it is to that one's words
    nearest_steps: int


_FIRST = _Route(0.0, 1.0, 1.0, 1, None, 0.0, 1)
_NOWHERE = _Route(0.0, 0.0, 0.0, 0, None, 0.0, 0)


class _Wording(Struct, gc=False):
    """What is known of a name or description, whichever pronoun gets it."""

    words: set[str]
    plural: bool | None
    gender: str
    found: float
    in_heading: bool
    repeats: float


class Confidence:
    def __init__(
        self,
        passage: Passage,
        entities: Sequence[Named],
        spans: Array,
        links: Links,
        found: Array,
        is_name: Array,
        types: Array | None,
    ) -> None:
        """`found` is the detector's probability for each of the `spans`."""
        self.passage, self.entities, self.types = passage, entities, types
        self.found, self.is_name = found.tolist(), is_name.tolist()
        self._persons: dict[str, list[int]] = {}
        self.row = dict(zip(zip(*spans.T.tolist(), strict=True), range(len(spans)), strict=True))
        names = compress(self.row.items(), self.is_name)
        _, total, share = links.odds(_SURE_ODDS, _against_titles(passage, spans, links, names))
        kept = share > _LEAST_SHARE
        self.total = total.tolist()
        self.antecedents, self.shares = links.antecedent[kept].tolist(), share[kept].tolist()
        self.first_link = links.anaphor[kept].searchsorted(np.arange(len(spans) + 1)).tolist()

    def judge(self, calibration: Calibration) -> Judgement:
        """For third-person pronouns; and, uncalibrated, for other names and descriptions.

        A pronoun falls back on a nearer mention only if that gets it an edit by default, and the name does not.
        """
        weights = list(map(calibration.weights.get, SIGNS, repeat(0.0)))
        least = calibration.min_probability
        probabilities: dict[Span, float] = {}
        fallbacks: dict[Span, Span] = {}
        for named in self.entities:
            routes = self._routes(named)
            probabilities |= {span: round(routes[span].path, DIGITS) for span in routes if span in named.cores}
            for span, fallback, signs in self.signs(named, routes):
                score = max(sum(map(mul, weights, astuple(signs))), -30)
                probability = round(1 / (1 + exp(-score)), DIGITS)
                if fallback is None:
                    probabilities[span] = probability
                elif probabilities[span] < least <= probability:
                    probabilities[span], fallbacks[span] = probability, fallback
        return Judgement(probabilities, fallbacks)

    def _routes(self, named: Named) -> dict[Span, _Route]:
        """Of the mentions that an edit may change."""
        routes: dict[Span, _Route] = {}
        seen: dict[int, _Route] = {}  # by row, as a later mention's links find each
        wordings, name = named.wordings, named.wordings[named.source]
        waiting: list[Span] | None = []  # before the name, a mention and the name must both lead to the first mention
        for span in named.mentions:
            row, wording = self.row.get(span, -1), wordings.get(span)
            if waiting is None and wording == name:
                seen[row] = _Route(1.0, 0.0, 1.0, 0, span, 1.0, 0)
                continue
            route = seen[row] = self._follow(row, seen, wordings) if seen else _FIRST
            if wording != name:
                routes[span] = route
            if span in named.anchors:
                for early in waiting or ():
                    own = seen[early_row := self.row.get(early, -1)]
                    path, inside = min(own.first * route.first, 1.0), min(own.inside, route.inside)
                    routes[early] = seen[early_row] = replace(own, path=path, inside=inside)
                waiting, seen[row] = None, _Route(1.0, route.first, 1.0, 0, span, 1.0, 0)
                continue
            if wording is not None:
                seen[row] = _Route(route.path, route.first, route.inside, route.steps, span, 1.0, 0)
            if waiting is not None:
                waiting.append(span)
        return routes

    def _follow(self, row: int, seen: dict[int, _Route], wordings: Mapping[Span, Wording]) -> _Route:
        own = slice(self.first_link[row], self.first_link[row + 1])
        inside = first = path = best = 0.0
        likeliest = _NOWHERE
        reached: dict[Wording, float] = {}
        for share, other in zip(self.shares[own], map(seen.get, self.antecedents[own]), strict=True):
            if other is not None:
                inside += share
                path += share * other.path
                first += share * other.first
                if other.nearest:
                    wording = wordings[other.nearest]
                    reached[wording] = reached.get(wording, 0.0) + share * other.nearest_path
                if share >= best:
                    best, likeliest = share, other
        nearest = likeliest.nearest
        nearest_path = reached[wordings[nearest]] if nearest else 0.0
        return _Route(
            min(path, 1.0), first, inside, likeliest.steps + 1, nearest, nearest_path, likeliest.nearest_steps + 1
        )

    def _wording(self, named: Named, source: Span, repeats: int) -> _Wording:
        words, language = self.passage.words, self.passage.language
        core = words[slice(*named.cores[source])]
        return _Wording(
            set(words[slice(*source)]),
            language.is_plural(core),
            next(filter(None, map(language.genders.get, map(str.lower, core))), ""),
            _log_odds(self.found[self.row[source]]) if source in self.row else 0.0,
            not self.passage.is_running_text(source[0]),
            log(repeats),
        )

    def signs(
        self, named: Named, routes: dict[Span, _Route] | None = None
    ) -> Iterator[tuple[Span, Span | None, Signs]]:
        """Of each third-person pronoun with its entity's name; and then with its fallback, if it has one."""
        kinds = [(pronoun.plural, pronoun.gender) for pronoun in named.pronouns if pronoun and pronoun.person == 3]
        if not kinds or named.form == "pronoun":
            return
        routes = routes or self._routes(named)
        passage, words, language, wordings = self.passage, self.passage.words, self.passage.language, named.wordings
        mentions = list(zip(named.mentions, named.pronouns, strict=True))
        own, function_words = set(map(self.row.get, named.mentions)), language.function_words
        known = {named.source: self._wording(named, named.source, len(named.anchors))}
        repeats: Mapping[Wording, int] = {}
        clash = {kind: 1 - kinds.count(kind) / len(kinds) for kind in set(kinds)}
        speech = [start for (start, _), pronoun in mentions if pronoun and pronoun.person in (1, 2)]
        may_speak = bool(speech or passage.document.speakers)
        last = last_named = named.source
        for span, pronoun in mentions:
            if span in named.anchors:
                last_named = span
            elif pronoun and pronoun.person == 3 and (row := self.row.get(span)) is not None:
                start, route = span[0], routes[span]
                options = [(named.source, last_named, route.path, route.steps)]
                if (nearest := route.nearest) and wordings[nearest] != wordings[named.source]:
                    options.append((nearest, nearest, route.nearest_path, route.nearest_steps))
                    if nearest not in known:
                        repeats = repeats or Counter(wordings.values())
                        known[nearest] = self._wording(named, nearest, repeats[wordings[nearest]])
                first, stop = passage.sentence(start)
                in_view = range(max(row - _VIEW, 0), row)
                before = words[max(start - _WORDS_IN_VIEW, 0) : start]
                is_near = 0 < start - last[1] <= _NEAR and all(map(str.isalpha, words[last[1] : start]))
                is_object = is_near and language.is_object(
                    *(word.lower() for word in (*words[start - 1 : start + 2], ".")[:3])
                )
                contested = pronoun.gender in ("m", "f") and self._is_contested(row, pronoun.gender, own)
                for source, spelled, path, steps in options:
                    name = known[source]
                    others = list(filterfalse(name.words.__contains__, before))
                    capitals = filterfalse(function_words.__contains__, map(str.lower, filter(str.istitle, others)))
                    signs = Signs(
                        bias=1.0,
                        path=(path_odds := _log_odds(path)),
                        link=min(log1p(route.inside * self.total[row]), _SUREST_LINK),
                        pronoun_found=_log_odds(self.found[row]),
                        name_found=name.found,
                        distance=log1p(abs(start - spelled[1])),
                        follows_name=is_near and not is_object and last == spelled,
                        bound=is_object,
                        rivals=log1p(sum([self.is_name[other] for other in in_view if other not in own])),
                        crowd=log1p(len(in_view)),
                        capitals=log1p(len(list(capitals))),
                        other_words=log1p(sum(map(str.isalpha, others))),
                        clash=clash[pronoun.plural, pronoun.gender],
                        wrong_number=name.plural is not None and name.plural != pronoun.plural,
                        wrong_gender=bool(name.gender and pronoun.gender and name.gender != pronoun.gender),
                        own_speech=may_speak and self._is_own_speech(start, speech, name.words),
                        in_heading=name.in_heading,
                        repeats=name.repeats,
                        steps=log(steps),
                        before_name=start < spelled[0],
                        same_sentence=first <= spelled[0] < stop,
                        person=named.type == "person",
                        plural=pronoun.plural,
                        other_wording=wordings[source] != wordings[nearest or source],
                        sure_path=max(path_odds - _LIKELY, 0.0),
                        contested=contested,
                    )
                    yield span, None if source == named.source else source, signs
            last = span

    def _is_contested(self, row: int, gender: str, own: set[int | None]) -> bool:
        if (persons := self._persons.get(gender)) is None:
            persons = self._persons[gender] = self._persons_called(gender)
        return not own.issuperset(persons[bisect_left(persons, row - _PERSONS_VIEW) : bisect_left(persons, row)])

    def _persons_called(self, gender: str) -> list[int]:
        """The rows of people's names, without those of the entities that have only pronouns of another kind."""
        rows = {row for row in compress(count(), self.is_name) if self.types is None or self.types.item(row) == _PERSON}
        for named in self.entities:
            genders = {pronoun.gender for pronoun in named.pronouns if pronoun and pronoun.person == 3}
            if genders and gender not in genders:
                rows.difference_update(map(self.row.get, named.cores))
        return sorted(rows)

    def _is_own_speech(self, token: int, speech: list[int], name: set[str]) -> bool:
        """`speech` has the places of the entity's first and second persons."""
        speakers, place = self.passage.document.speakers, bisect_left(speech, token)
        if speakers and speakers[token] and name.issuperset(speakers[token].split()):
            return True
        return any(self.passage.same_voice(other, token) for other in speech[max(place - 1, 0) : place + 1])
