"""supp_entity: sure links make the first entities; a doubtful one, the likeliest first, joins two only if they fit."""

from collections.abc import Callable, Mapping
from math import log
from operator import mul
from typing import NamedTuple

import numpy as np

from coref_cnn.clustering.entity_signs import DEFAULT_WEIGHTS, Entity, Evidence, Signs, biases
from coref_cnn.clustering.links import Links, highest
from coref_cnn.clustering.traits import Traits
from coref_cnn.common.arrays import sigmoid
from coref_cnn.features.forms import Kind

SURE = 0.95  # a mention's best link is taken without a check above this
LEAST = 0.1  # a link up to this is not tried
_EVIDENT = 0.02  # and up to this it is no evidence
GROWN_AT = 0.45  # the threshold at which entities are grown, whichever is asked for
_TRIES = 3  # entities that one mention may ask to join


class Proposal(NamedTuple):
    """A doubtful link, with the two entities as they are when its turn comes."""

    anaphor: int
    antecedent: int
    kind: int  # the anaphor's
    signs: Signs
    later: Entity
    earlier: Entity


def grow(links: Links, accept: Callable[[Proposal], bool]) -> Links:
    """At most one link for each anaphor. Of equal links, the nearest comes first."""
    links = links.above(_EVIDENT)
    rows = (links.probability > LEAST).nonzero()[0][::-1]
    if not len(rows):
        return links.select(rows)
    rows = rows[(-links.probability[rows]).argsort(kind="stable")]
    n_sure = np.count_nonzero(links.probability > SURE)
    sure = rows[:n_sure][::-1]
    chosen = dict(zip(links.anaphor[sure].tolist(), sure.tolist(), strict=True))  # the last, and best, of each stays
    is_open = np.ones(links.n_mentions, dtype=bool)
    is_open[links.anaphor[sure]] = False
    if len(doubtful := rows[is_open[links.anaphor[rows]]]):
        _weigh(links, doubtful.tolist(), chosen, accept)
    return links.select(np.array(sorted(chosen.values()), dtype=np.int64))


def _weigh(links: Links, doubtful: list[int], chosen: dict[int, int], accept: Callable[[Proposal], bool]) -> None:
    """Add the accepted rows to `chosen`, by anaphor."""
    traits = links.traits or Traits.of(links.n_mentions)
    evidence, kinds = Evidence(links, traits), traits.records["kind"].tolist()
    anaphors, antecedents = links.anaphor.data, links.antecedent.data
    label = list(range(links.n_mentions))
    members: dict[int, list[int]] = {}
    for anaphor in sorted(chosen):
        first = label[anaphor] = label[antecedents[chosen[anaphor]]]
        members.setdefault(first, [first]).append(anaphor)
    entities: dict[int, Entity] = {}  # by label; made when a doubtful link first touches them
    tried: dict[int, list[int]] = {}
    for row in doubtful:
        if (anaphor := anaphors[row]) in chosen:
            continue
        antecedent = antecedents[row]
        ours, theirs = label[anaphor], label[antecedent]
        refused = tried.setdefault(anaphor, [])
        if len(refused) == _TRIES or theirs in map(label.__getitem__, refused):
            continue
        for number in (ours, theirs):
            if number not in entities:
                entities[number] = Entity(members.pop(number, [number]), traits)
        later, earlier = entities[ours], entities[theirs]
        signs = evidence.signs(row, anaphor, antecedent, later, earlier, label)
        if not accept(Proposal(anaphor, antecedent, kinds[anaphor], signs, later, earlier)):
            refused.append(antecedent)
            continue
        chosen[anaphor] = row
        small, large = (ours, theirs) if len(later.members) < len(earlier.members) else (theirs, ours)
        for member in entities[small].members:
            label[member] = large
        entities[large].absorb(entities.pop(small))


def _stake(kind: int, later: Entity, earlier: Entity) -> float:
    """What a right link gains, for each unit that a wrong one loses."""
    if Kind.DEMONSTRATIVE < kind < Kind.THIRD and not earlier.speaks:
        return 1  # a narrator or a reader often has no name
    if kind > Kind.DEMONSTRATIVE:  # a pronoun with no link is nearly always a mistake too, unless a name follows it
        return 1 if later.names and earlier.names and later.names.isdisjoint(earlier.names) else 4
    return 1 if earlier.pronouns and kind < Kind.DEMONSTRATIVE else 2  # a wrong phrase misnames the entity's pronouns


def best_fitting(links: Links, threshold: float, weights: Mapping[str, float] | None) -> Links:
    """A doubtful link is taken if the odds that its two entities are one, times its stake, pass the threshold's.

    Those odds do not depend on the threshold, so a higher one never adds a link.
    """
    named = DEFAULT_WEIGHTS if weights is None else weights
    of_signs = [named.get(sign, 0.0) for sign in Signs._fields]
    convention, least = links.traits.convention if links.traits else "", log(GROWN_AT / (1 - GROWN_AT))
    bias: dict[int, float] = {}
    log_odds: dict[int, float] = {}  # by the keys of the links that were tried

    def accept(proposal: Proposal) -> bool:
        anaphor, antecedent, kind, signs, later, earlier = proposal
        if kind not in bias:
            bias[kind] = sum(named.get(name, 0.0) for name in biases(kind, convention))
        fit = sum(map(mul, of_signs, signs)) + bias[kind] + log(_stake(kind, later, earlier))
        log_odds[anaphor * links.n_mentions + antecedent] = fit
        return bool(fit > least)

    grown = grow(links, accept)
    if threshold == GROWN_AT:
        return grown
    tried = links.keys.searchsorted(np.array(list(log_odds), dtype=np.int64))
    strength = np.where(np.isin(links.anaphor, links.anaphor[tried]), 0.0, links.probability)
    strength[tried] = sigmoid(np.array(list(log_odds.values())))
    return highest(links.select(strength > threshold), strength[strength > threshold])
