"""Categories of a word's spelling, and of a token in its document."""

from typing import NamedTuple

import numpy as np

from coref_cnn.common.arrays import Array
from coref_cnn.features.catalogue import Catalogue
from coref_cnn.features.forms import AFFIX_BUCKETS, SHAPES, Kind
from coref_cnn.features.words import REPEAT_LEVELS, Words

FORM_CATEGORIES = Catalogue(categories=True)
TOKEN_CATEGORIES = Catalogue(categories=True)


class Forms:
    """The distinct spellings in a stretch of tokens."""

    def __init__(self, words: Words, stretch: slice) -> None:
        self.words = words
        self.rows, self.of_token = np.arange(len(words.forms)), words.form[stretch]
        if len(self.of_token) < len(words):
            self.rows, self.of_token = np.unique(self.of_token, return_inverse=True)
        self.shape = self.rows.shape

    def column(self, name: str) -> Array:
        return self.words.forms[name][self.rows]


class Tokens(NamedTuple):
    words: Words
    stretch: slice

    @property
    def shape(self) -> tuple[int]:
        return (self.stretch.stop - self.stretch.start,)


@FORM_CATEGORIES.add(AFFIX_BUCKETS)
def prefix(forms: Forms) -> Array:
    return forms.column("prefix")


@FORM_CATEGORIES.add(AFFIX_BUCKETS)
def suffix(forms: Forms) -> Array:
    return forms.column("suffix")


@FORM_CATEGORIES.add(SHAPES)
def shape(forms: Forms) -> Array:
    return forms.column("shape")


@FORM_CATEGORIES.add(len(Kind))
def pronoun(forms: Forms) -> Array:
    return forms.column("pronoun")


@TOKEN_CATEGORIES.add(REPEAT_LEVELS)
def earlier_repeat(tokens: Tokens) -> Array:
    return tokens.words.repeats[0, tokens.stretch]


@TOKEN_CATEGORIES.add(REPEAT_LEVELS)
def later_repeat(tokens: Tokens) -> Array:
    return tokens.words.repeats[1, tokens.stretch]


@TOKEN_CATEGORIES.add(4)
def repeats_with_next(tokens: Tokens) -> Array:
    return tokens.words.bigram_repeats[1:][tokens.stretch]


@TOKEN_CATEGORIES.add(4)
def repeats_with_previous(tokens: Tokens) -> Array:
    return tokens.words.bigram_repeats[tokens.stretch]


@TOKEN_CATEGORIES.add(4)
def sentence_edge(tokens: Tokens) -> Array:
    return tokens.words.sentence_edge[tokens.stretch]


@TOKEN_CATEGORIES.add(2)
def quoted(tokens: Tokens) -> Array:
    return tokens.words.quotation[tokens.stretch] > 0
