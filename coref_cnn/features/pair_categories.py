"""Categories of a table of pairs [anaphors, candidates]. Most are crossed with the kinds of the two mentions."""

import numpy as np

from coref_cnn.common.arrays import Array
from coref_cnn.features.buckets import BUCKETS, bucket
from coref_cnn.features.candidates import MentionPairs
from coref_cnn.features.catalogue import Catalogue
from coref_cnn.features.forms import Kind
from coref_cnn.features.mentions import BROAD_KINDS, OVERLAP_WORDS

PAIR_CATEGORIES = Catalogue(categories=True)
_SHARED, _SIZE = np.ogrid[: OVERLAP_WORDS + 1, : OVERLAP_WORDS + 1]
_OVERLAP = (_SHARED > 0) * (1 + (2 * _SHARED >= _SIZE) + (_SHARED == _SIZE))  # [words shared, words in all]


@PAIR_CATEGORIES.add(BROAD_KINDS * 4 * BUCKETS)
def match_at_distance(pairs: MentionPairs) -> Array:
    """The same words or head, and how many mentions apart. It is cheap enough for every candidate."""
    match = 2 * pairs.same(pairs.mentions.text_key) + pairs.same(pairs.mentions.head_key)
    return (pairs.anaphor_kind * 4 + match) * BUCKETS + bucket(pairs.anaphor - pairs.antecedent)


@PAIR_CATEGORIES.add(BROAD_KINDS * BUCKETS)
def mention_distance(pairs: MentionPairs) -> Array:
    return pairs.anaphor_kind * BUCKETS + bucket(pairs.anaphor - pairs.antecedent)


@PAIR_CATEGORIES.add(BROAD_KINDS * BUCKETS)
def sentence_distance(pairs: MentionPairs) -> Array:
    return pairs.anaphor_kind * BUCKETS + bucket(pairs.sentences_apart)


@PAIR_CATEGORIES.add(BUCKETS)
def word_distance(pairs: MentionPairs) -> Array:
    return bucket(pairs.gap)


@PAIR_CATEGORIES.add(BROAD_KINDS**2 * 16)
def string_match(pairs: MentionPairs) -> Array:
    """A bit for each of: the same words, head, first and last content word."""
    mentions = pairs.mentions
    keys = (mentions.text_key, mentions.head_key, mentions.first_key, mentions.last_key)
    return pairs.both_kinds * 16 + sum(pairs.same(key) << bit for bit, key in enumerate(keys))


@PAIR_CATEGORIES.add(4)
def nesting(pairs: MentionPairs) -> Array:
    """Apart, adjacent, nested, or nested with the same start."""
    return np.where(pairs.gap >= 0, pairs.gap == 0, 2 + pairs.same(pairs.mentions.start))


@PAIR_CATEGORIES.add(4 * 4)
def word_overlap(pairs: MentionPairs) -> Array:
    """For each side: none, under half, half or more, or all of its words are in the other."""
    words, count = pairs.mentions.content_words, pairs.mentions.content_count
    ours = words.take(pairs.anaphor, axis=1).repeat(pairs.shape[1], axis=2)[:, None]
    equal = (ours == words.take(pairs.antecedent, axis=1)) & (ours != 0)  # [our words, their words, *pairs]
    of_anaphor = _OVERLAP[equal.any(axis=1).sum(axis=0), count[pairs.anaphor]]
    return of_anaphor * 4 + _OVERLAP[equal.any(axis=0).sum(axis=0), count[pairs.antecedent]]


@PAIR_CATEGORIES.add(2)
def acronym(pairs: MentionPairs) -> Array:
    key = pairs.mentions.acronym_key
    return pairs.same(key) & (key[pairs.anaphor] != 0)


@PAIR_CATEGORIES.add(len(Kind) ** 2 * 3)
def agreement(pairs: MentionPairs) -> Array:
    """The two kinds, and whether their speakers are unknown, different or the same."""
    kind = pairs.mentions.kind
    ours, theirs = pairs.at_starts(pairs.mentions.words.speaker)
    speakers = ((ours > 0) & (theirs > 0)) * (1 + (ours == theirs))
    return (kind[pairs.anaphor] * len(Kind) + kind[pairs.antecedent]) * 3 + speakers


@PAIR_CATEGORIES.add(BROAD_KINDS**2 * 5)
def quotation(pairs: MentionPairs) -> Array:
    """Neither is quoted, the anaphor, the antecedent, both, or both in one quotation."""
    ours, theirs = pairs.at_starts(pairs.mentions.words.quotation)
    return pairs.both_kinds * 5 + (ours > 0) + 2 * (theirs > 0) + ((ours > 0) & (ours == theirs))
