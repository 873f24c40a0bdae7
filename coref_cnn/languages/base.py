"""What the pipeline knows about a language. Only the code is required."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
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
    """All word lists are in lower case."""

    code: str
    pronouns: Mapping[str, Pronoun] = field(default_factory=dict)
    determiners: frozenset[str] = frozenset()  # skipped at the start of a phrase, and by word overlap
    phrase_breaks: frozenset[str] = frozenset()  # prepositions and the like, which end a phrase's core
    relatives: frozenset[str] = frozenset()
    conjunctions: frozenset[str] = frozenset()
    numerals: frozenset[str] = frozenset()  # and quantifiers: never names, even at the start of a sentence
    titles: frozenset[str] = frozenset()  # not part of a name
    abbreviations: frozenset[str] = frozenset()  # a full stop after one does not end a sentence
    head_final: bool = False  # whether the head noun ends a phrase's core, or starts it
    keeps_abbreviation_stop: bool = False  # "Dr." as one token
    split_word: Callable[[str], list[str]] = lambda word: [word]  # into pieces that spell the word exactly
    replace_pronoun: Callable[[Site, str], Replacement | None] = lambda site, name: Replacement(name)
