"""The signs that two entities, between which a doubtful link runs, are one; and their built-in weights."""

from collections.abc import Sequence
from math import log, log1p
from operator import mul
from typing import NamedTuple

import numpy as np

from coref_cnn.clustering.links import Links
from coref_cnn.clustering.traits import Trait, Traits
from coref_cnn.features.forms import Kind

_IN_VIEW = 6  # an entity's first mentions: later ones are too far from an earlier entity to say much of it
_NEIGHBOURS = 3  # mentions on either side of one, which may overlap it
_SURE_ODDS = 1e4  # those of a link with probability 1
_NEVER = 1.01  # keeps the log of a probability of 0 finite
_NOMINAL, _NAME, _DEMONSTRATIVE, _FIRST, _WE, _SECOND, _THIRD, _HE, _SHE, _IT, _THEY = map(int, Kind)


class Signs(NamedTuple):
    """The anaphor is the first mention of the later entity."""

    link: float  # log odds of the link
    share: float  # log share of the anaphor's odds, with "none", that goes to the earlier entity
    density: float  # log mean probability of the pairs between the two entities
    backing: float  # log of the shares that other mentions give from one entity to the other
    size: float  # log mentions of the smaller entity
    alone: float  # the anaphor is all of its entity
    distance: float  # log sentences
    anaphor_found: float  # log probability that it is a mention
    anaphor_coreferent: float  # and that it is no singleton
    antecedent_found: float
    antecedent_coreferent: float
    overlap: float  # the anaphor overlaps a mention of the earlier entity
    gender_clash: float  # the share of the pairs of their pronouns that differ in this
    person_clash: float
    number_clash: float
    voice_clash: float  # "I" and "you" in one voice, or the same one of them in two
    other_name: float  # both have names, and no first or last word of these is shared
    same_words: float  # a name or description is in both
    other_head: float  # both have names or descriptions, and no head is shared
    only_pronouns: float  # in the earlier entity
    is_person: float  # the anaphor's type


# Each of these adds a weight of its own, by the anaphor's `Kind`.
KIND_BIASES = ("nominal", "name", "demonstrative", *["speaker"] * 3, *["third"] * 3, "demonstrative", "third")

# From one fit to the links of a fast and a large model of each language, on development splits.
DEFAULT_WEIGHTS = {
    "link": 0.32,
    "share": 0.26,
    "density": 0.2,
    "backing": 0.35,
    "size": 0.29,
    "alone": 0.07,
    "distance": 0.09,
    "anaphor_found": -0.07,
    "anaphor_coreferent": -0.19,
    "antecedent_found": -0.07,
    "antecedent_coreferent": 0.24,
    "overlap": -0.93,
    "gender_clash": -0.74,
    "person_clash": -0.29,
    "number_clash": -0.49,
    "voice_clash": -0.9,
    "other_name": -0.25,
    "same_words": 0.46,
    "other_head": 0.1,
    "only_pronouns": 0.09,
    "is_person": -0.05,
    "bias": -0.35,
    "demonstrative": -0.85,
    "name": -0.04,
    "nominal": -0.37,
    "speaker": 0.55,
    "third": 0.36,
}


def biases(kind: int, convention: str) -> tuple[str, ...]:
    """The names of the weights that count for every link of such an anaphor."""
    own = (f"{convention}:{'pronoun' if kind >= _DEMONSTRATIVE else 'phrase'}",) if convention else ()
    return "bias", KIND_BIASES[kind], *own


class Entity:
    __slots__ = ("front", "heads", "kinds", "members", "names", "pronouns", "texts")

    def __init__(self, members: list[int], traits: Traits) -> None:
        self.members, self.front = members, members[:_IN_VIEW]
        self.kinds = kinds = [0] * len(KIND_BIASES)
        self.texts: set[int] = set()
        self.heads: set[int] = set()
        self.names: set[int] = set()
        for kind, _, _, _, _, _, _, text, head, first, last, _, _ in map(traits.records.item, members):
            kinds[kind] += 1
            if kind < _DEMONSTRATIVE and text:
                self.texts.add(text)
                self.heads.add(head)
                if kind == _NAME:
                    self.names.update((first, last))
        self.pronouns = sum(kinds[_FIRST:])

    @property
    def speaks(self) -> bool:
        """Whether it holds a pronoun of the first or second person."""
        return any(self.kinds[_FIRST:_THIRD])

    def absorb(self, other: "Entity") -> None:
        self.members += other.members
        self.front = sorted(self.front + other.front)[:_IN_VIEW]
        self.texts |= other.texts
        self.heads |= other.heads
        self.names |= other.names
        if other.pronouns:
            self.pronouns += other.pronouns
            self.kinds = [ours + theirs for ours, theirs in zip(self.kinds, other.kinds, strict=True)]


def _disagreement(ours: Sequence[int], theirs: Sequence[int]) -> float:
    """Of two counts by class. A single pronoun on each side is not yet certain."""
    one, other = sum(ours), sum(theirs)
    return (one * other - sum(map(mul, ours, theirs))) / ((one + 0.5) * (other + 0.5))


def _classes(kinds: list[int]) -> tuple[Sequence[int], ...]:
    """Pronouns counted by gender, by person and by number."""
    singular = sum(kinds[_THIRD:_THEY])
    return (
        kinds[_HE:_THEY],
        (sum(kinds[_FIRST:_THIRD]), singular + kinds[_THEY]),
        (kinds[_FIRST] + singular, kinds[_WE] + kinds[_THEY]),
    )


class Evidence:
    """Reads the signs from a table. Its columns stay arrays, seen through memoryviews: a book has a million rows."""

    def __init__(self, links: Links, traits: Traits) -> None:
        self.traits = traits
        odds, _, share = links.odds(_SURE_ODDS)
        ends = np.concatenate([links.anaphor, links.antecedent])  # each link is listed under both of its mentions
        order = ends.argsort(kind="stable")
        rows = order % len(links)
        self.edges = ends[order].searchsorted(np.arange(links.n_mentions + 1)).data
        self.other = np.concatenate([links.antecedent, links.anaphor])[order].data
        self.probability, self.share, self.odds = links.probability[rows].data, share[rows].data, odds.data
        self.start, self.end = traits.records["start"].copy().data, traits.records["end"].copy().data

    def signs(self, row: int, anaphor: int, antecedent: int, later: Entity, earlier: Entity, label: list[int]) -> Signs:
        """`label` gives equal numbers to the mentions of each entity."""
        target, edges, other = label[antecedent], self.edges, self.other
        total = own = backing = 0.0
        for member in later.front:
            for place in range(edges[member], edges[member + 1]):
                if label[other[place]] == target:
                    total += self.probability[place]
                    if member == anaphor and other[place] < anaphor:
                        own += self.share[place]
                    else:
                        backing += self.share[place]
        ours, theirs = Trait._make(self.traits.records.item(anaphor)), Trait._make(self.traits.records.item(antecedent))
        near = range(max(anaphor - _NEIGHBOURS, 0), min(anaphor + _NEIGHBOURS, len(label)))
        overlap = target in label[near.start : near.stop] and any(
            label[mention] == target and self.start[mention] < ours.end and ours.start < self.end[mention]
            for mention in near
        )
        gender = person = number = 0.0
        if later.pronouns and earlier.pronouns:
            gender, person, number = map(_disagreement, _classes(later.kinds), _classes(earlier.kinds))
        return Signs(
            log(self.odds[row]),
            log(own),
            log(total / (len(later.front) * len(earlier.front))),
            log1p(5 * backing),
            log(min(len(later.members), len(earlier.members))),
            len(later.members) == 1,
            log1p(ours.sentence - theirs.sentence),
            log(_NEVER - ours.unreal),
            log(_NEVER - ours.lone),
            log(_NEVER - theirs.unreal),
            log(_NEVER - theirs.lone),
            overlap,
            gender,
            person,
            number,
            ours.kind in (_FIRST, _SECOND)
            and theirs.kind in (_FIRST, _SECOND)
            and (ours.kind == theirs.kind) != (ours.speaker == theirs.speaker and ours.quotation == theirs.quotation),
            bool(later.names and earlier.names) and later.names.isdisjoint(earlier.names),
            not later.texts.isdisjoint(earlier.texts),
            bool(later.heads and earlier.heads) and later.heads.isdisjoint(earlier.heads),
            earlier.pronouns == len(earlier.members),
            ours.is_person,
        )
