"""Fitting supp_entity's weights: a logistic regression on whether the two entities of a doubtful link are one."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain
from math import log, sqrt
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from coref_cnn.clustering import Links
from coref_cnn.clustering.entity_signs import DEFAULT_WEIGHTS, Entity, Signs, biases
from coref_cnn.clustering.entity_support import Proposal, grow
from coref_cnn.common.arrays import Array
from coref_cnn.config.settings import Decoding
from coref_cnn.training.development import Development
from coref_cnn.training.regression import fit_logistic

_PRIOR = 10.0  # the pull of the starting weights
_EXPLORED = 0.3  # links above this are taken while the examples are gathered
_SAMPLE = 50  # mentions that tell whose an entity is
_DIGITS = 4


class Example(NamedTuple):
    signs: Signs
    biases: tuple[str, ...]
    same: bool
    weight: float  # more is at stake between larger entities


def examples_of(table: Links, key: Array) -> list[Example]:
    """`key` has each mention's true entity, or -1. An entity is taken for the one that most of its mentions are of."""
    truth, convention = key.tolist(), table.traits.convention if table.traits else ""
    examples = []

    def whose(entity: Entity) -> int:
        return int(Counter(truth[member] for member in entity.members[:_SAMPLE]).most_common(1)[0][0])

    def accept(proposal: Proposal) -> bool:
        _, _, kind, signs, later, earlier = proposal
        weight = sqrt(min(len(later.members), len(earlier.members)))
        examples.append(Example(signs, biases(kind, convention), whose(later) == whose(earlier) >= 0, weight))
        return signs.link > log(_EXPLORED / (1 - _EXPLORED))

    grow(table, accept)
    return examples


def fit_weights(examples: Iterable[Example], start: Mapping[str, float] | None = None) -> dict[str, float]:
    """They stay near `start`, or the built-in ones, where examples are few."""
    known = dict(DEFAULT_WEIGHTS if start is None else start)
    if not (rows := list(examples)):
        return known
    added = sorted({name for row in rows for name in row.biases})
    names = [*Signs._fields, *added]
    signs = np.array([[*row.signs, *(name in row.biases for name in added)] for row in rows], dtype=np.float64)
    same, voices = np.array([row.same for row in rows]), np.array([row.weight for row in rows])
    weights = fit_logistic(signs, same, voices, np.array([known.get(name, 0.0) for name in names]), _PRIOR)
    return known | dict(zip(names, weights.round(_DIGITS).tolist(), strict=True))


def with_fitted_weights(dev: Development, decoding: Decoding) -> Decoding:
    """supp_entity's weights are fitted if they and the threshold are both still open, or if `tune` asks for it.

    A split that is annotated in part does not say which links are wrong, so it only helps to choose the threshold.
    """
    how = decoding.clustering
    if how.name != "supp_entity" or not (how.tune or (how.weights is None and how.threshold is None)):
        return decoding
    whole = [split for split in dev.splits if not split.is_partial]
    examples = (examples_of(Links.concatenate(split.tables(decoding)), split.entity) for split in whole)
    weights = fit_weights(chain.from_iterable(examples), how.weights)
    return replace(decoding, clustering=replace(how, weights=weights, tune=False))
