"""What chains teach about third-person pronouns, beside their links."""

import numpy as np

from coref_cnn.common.arrays import Array
from coref_cnn.features.forms import Kind
from coref_cnn.features.mentions import Mentions
from coref_cnn.nn.agreement import PRONOUN_KINDS
from coref_cnn.nn.parts import PairScores
from coref_cnn.training.examples import Labels
from coref_cnn.training.sampling import coreferent


def batch_entities(mentions: Mentions, labels: Labels) -> Array:
    """Entity numbers from 0 that no two documents share. A document's spans in no entity share one."""
    keys = mentions.document.astype(np.int64) * (labels.entity.max() + 2) + labels.entity + 1
    return np.unique(keys, return_inverse=True)[1]


def pronoun_shares(mentions: Mentions, labels: Labels) -> Array:
    """[mentions, PRONOUN_KINDS]: of the third-person pronouns in each mention's chain; zeros if it has none."""
    entity, is_third = batch_entities(mentions, labels), (mentions.kind >= Kind.THIRD) & (labels.entity >= 0)
    counts = np.zeros((entity.max() + 1, PRONOUN_KINDS), np.float32)
    np.add.at(counts, (entity[is_third], mentions.kind[is_third] - Kind.THIRD), 1)
    return (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))[entity]


def to_names(scores: PairScores, labels: Labels) -> PairScores:
    """The links to names and descriptions, of the pronouns that have a right one among them.

    Otherwise a pronoun need only find the last pronoun, and a whole run hangs on the link of its first.
    """
    kind = scores.pairs.mentions.kind
    named = scores.of_anaphors(kind >= Kind.THIRD).of_antecedents(kind < Kind.DEMONSTRATIVE)
    has_name = np.zeros(len(kind), dtype=bool)
    has_name[named.pairs.anaphors] = coreferent(named.pairs, labels).any(axis=1)
    return named.of_anaphors(has_name)
