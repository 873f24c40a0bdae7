"""What the pipeline knows about a language. Only the code is required."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple


class Pronoun(NamedTuple):
    person: int  # 1, 2 or 3; 0 for a demonstrative or an adverb such as "there"
    plural: bool = False
    gender: str = ""  # "m", "f", "n", or "" where the word does not tell
    reflexive: bool = False


class Site(NamedTuple):
    """A pronoun about to be replaced, as written, with its neighbours in the sentence."""

    word: str
    before: tuple[str, ...]  # the nearest last
    after: tuple[str, ...]
    attached: bool  # no space separates it from the token before
    attached_after: bool = False
    possessive: bool | None = None  # whether the model reads it as part of a longer phrase, if it has a view
    plural_name: bool | None = None  # the number of what replaces it; None for a name that may have either
    is_own_subject: bool = False  # a mention of its entity stands just before its verb, so it is not that verb's object


class Replacement(NamedTuple):
    text: str
    tokens_before: int = 0  # neighbours that it replaces as well
    tokens_after: int = 0


def words(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


def pronouns(listing: str, kind: Pronoun) -> dict[str, Pronoun]:
    return dict.fromkeys(listing.split(), kind)


@dataclass(frozen=True, eq=False)
class Language:
    """All word lists are in lower case, unless they say otherwise."""

    code: str
    pronouns: Mapping[str, Pronoun] = field(default_factory=dict)
    determiners: frozenset[str] = frozenset()  # skipped at the start of a phrase, and by word overlap
    phrase_breaks: frozenset[str] = frozenset()  # prepositions and the like, which end a phrase's core
    relatives: frozenset[str] = frozenset()
    conjunctions: frozenset[str] = frozenset()
    numerals: frozenset[str] = frozenset()  # and quantifiers: never names, even at the start of a sentence
    titles: frozenset[str] = frozenset()  # not part of a name
    abbreviations: frozenset[str] = frozenset()  # a full stop after one does not end a sentence
    before_numbers: frozenset[str] = frozenset()  # abbreviations only where a number follows: "Sec. 4"
    not_pronouns: frozenset[str] = frozenset()  # as written: "US", "IT"
    clitics: frozenset[str] = frozenset()  # pronouns that are written as part of a word
    fixed_forms: frozenset[str] = frozenset()  # words in which one no longer refers to anything
    never_last: frozenset[str] = frozenset()  # a line that ends in one runs on
    headers: frozenset[str] = frozenset()  # with a colon, they open a line that stands alone: "Subject", "Read more"
    signposts: frozenset[str] = frozenset()  # other headings and labels that are nobody's name: "Note", "Summary"
    numbered_speakers: frozenset[str] = frozenset()  # "Speaker 2", unlike "Step 2"
    name: str = ""  # in English
    frequent_words: frozenset[str] = frozenset()  # beside the function words above; they tell it from other languages
    common_word: re.Pattern[str] = re.compile("")  # the shapes of words that are seldom a person's name
    head_final: bool = False  # whether the head noun ends a phrase's core, or starts it
    keeps_abbreviation_stop: bool = False  # "Dr." as one token
    split_word: Callable[[str], list[str]] = lambda word: [word]  # into pieces that spell the word exactly
    replace_pronoun: Callable[[Site, str], Replacement | None] = lambda site, name: Replacement(name)
    refer_back: Callable[[str, Pronoun | None], str | None] = lambda phrase, pronoun: phrase  # "a dog": "the dog"
    is_past: Callable[[str], bool] = lambda word: False  # of a verb
    is_finite: Callable[[Sequence[str]], bool] = lambda after: False  # these words start with a clause's verb
    is_denied: Callable[[Sequence[str], str], bool] = lambda before, phrase: False  # "not [one senator]"
    is_plural: Callable[[Sequence[str]], bool | None] = lambda phrase: None
    owns_next: Callable[[Sequence[str]], bool | None] = lambda after: None  # of a final "'s", by the words after it
    is_object: Callable[[str, str, str], bool] = lambda before, pronoun, after: False  # by its two neighbours
    is_fixed: Callable[[Sequence[str], Sequence[str]], bool] = lambda before, after: False  # of a clitic, likewise
    genders: Mapping[str, str] = field(default_factory=dict)  # of titles and nouns
    maybe_possessive: frozenset[str] = frozenset()  # words that only a longer mention shows to be possessive
    roles: frozenset[str] = frozenset()  # offices and occupations, which stand beside a name with a capital
    ranks: frozenset[str] = frozenset()  # titles that a full name does without
    office_words: frozenset[str] = frozenset()  # others with a capital that are no part of a person's name
    name_openers: frozenset[str] = frozenset()  # the name after one is seldom a person's: "Bank", "Kota", "Ketua"
    personal: frozenset[str] = frozenset()  # pronouns that are used of persons only
    copulas: frozenset[str] = frozenset()  # the phrase after one says what something is

    @cached_property
    def function_words(self) -> frozenset[str]:
        return self.determiners.union(self.pronouns, self.phrase_breaks, self.conjunctions, self.numerals)

    @cached_property
    def possessive_determiners(self) -> frozenset[str]:
        return frozenset(word for word, kind in self.pronouns.items() if kind.person and word in self.determiners)

    def pronoun(self, word: str) -> Pronoun | None:
        """What kind of pronoun a word is, as it is written."""
        return None if word in self.not_pronouns else self.pronouns.get(word.lower())

    def is_shortened(self, word: str) -> bool:
        """Whether a full stop after the word is that of an initial or an abbreviation."""
        return (len(word) == 1 and word.isalpha() and word != "I") or word.lower() in self.abbreviations


def phrases(listing: str) -> frozenset[str]:
    return frozenset(" ".join(phrase.split()) for phrase in listing.split(","))
