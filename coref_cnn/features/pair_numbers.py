"""Numbers that describe a pair of mentions: the CNN paper's nine, and those of its baselines."""

import numpy as np

from coref_cnn.common.arrays import Array
from coref_cnn.features.candidates import MentionPairs
from coref_cnn.features.catalogue import Catalogue

PAIR_NUMBERS = Catalogue(categories=False)


@PAIR_NUMBERS.add()
def is_identical(pairs: MentionPairs) -> Array:
    return pairs.mentions.strings.identical(pairs.anaphor, pairs.antecedent)


@PAIR_NUMBERS.add()
def is_exact_match(pairs: MentionPairs) -> Array:
    return pairs.mentions.strings.equal(pairs.anaphor, pairs.antecedent)


@PAIR_NUMBERS.add()
def is_words_match(pairs: MentionPairs) -> Array:
    return pairs.mentions.strings.same_words(pairs.anaphor, pairs.antecedent)


@PAIR_NUMBERS.add()
def is_substring(pairs: MentionPairs) -> Array:
    return pairs.mentions.strings.substring(pairs.anaphor, pairs.antecedent)


@PAIR_NUMBERS.add()
def is_abbreviation(pairs: MentionPairs) -> Array:
    return pairs.mentions.strings.abbreviation(pairs.anaphor, pairs.antecedent)


@PAIR_NUMBERS.add()
def is_appositive(pairs: MentionPairs) -> Array:
    """Only a comma separates the two, and one of them is a name."""
    mentions, gap = pairs.mentions, pairs.gap
    rows = np.flatnonzero((gap == 0) | (gap == 1))
    before = [mentions.words.tokens[start - 1] for start in mentions.start[pairs.anaphor[rows]].tolist()]
    found = np.zeros(len(gap), dtype=bool)
    found[rows] = [token == "," if size else token[-1] == "," for token, size in zip(before, gap[rows], strict=True)]
    is_name = mentions.grammar[:, 1]
    return found & (is_name[pairs.anaphor] | is_name[pairs.antecedent]) & is_same_sentence(pairs)


@PAIR_NUMBERS.add()
def is_next_after_comma(pairs: MentionPairs) -> Array:
    """The CNN paper's appositive: a comma closes the antecedent, and the anaphor is the next mention, however far."""
    mentions, tokens = pairs.mentions, pairs.mentions.words.tokens
    closed = [tokens[end - 1][-1] == "," or tokens[end : end + 1] == [","] for end in mentions.end.tolist()]
    return is_nearest_candidate(pairs) & np.array(closed, dtype=bool)[pairs.antecedent]


@PAIR_NUMBERS.add()
def is_nearest_candidate(pairs: MentionPairs) -> Array:
    return pairs.anaphor - pairs.antecedent == 1


@PAIR_NUMBERS.add()
def is_same_sentence(pairs: MentionPairs) -> Array:
    return pairs.same(pairs.mentions.sentence)


@PAIR_NUMBERS.add()
def is_same_head(pairs: MentionPairs) -> Array:
    return pairs.same(pairs.mentions.head_key)


@PAIR_NUMBERS.add()
def is_overlapping(pairs: MentionPairs) -> Array:
    return pairs.gap < 0


@PAIR_NUMBERS.add()
def sentence_distance(pairs: MentionPairs) -> Array:
    return _scaled(pairs.sentences_apart)


@PAIR_NUMBERS.add()
def word_distance(pairs: MentionPairs) -> Array:
    return _scaled(np.maximum(pairs.gap, 0))


@PAIR_NUMBERS.add()
def markable_distance(pairs: MentionPairs) -> Array:
    return _scaled(pairs.anaphor - pairs.antecedent)


def _scaled(distance: Array) -> Array:
    """Near the range of the binary features."""
    return np.log1p(distance.astype(np.float32)) / 2
