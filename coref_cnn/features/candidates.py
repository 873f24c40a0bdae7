"""Which earlier mentions each mention is compared with: a window, and the last few with the same name."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from coref_cnn.common.arrays import Array, previous_equal
from coref_cnn.config.settings import Candidates
from coref_cnn.features.forms import Kind
from coref_cnn.features.mentions import BROAD_KINDS, Mentions


class MentionPairs:
    """What pair features read. `anaphor` is shaped like `antecedent`, or is a column beside its rows."""

    def __init__(self, mentions: Mentions, anaphor: Array, antecedent: Array) -> None:
        self.mentions, self.anaphor, self.antecedent = mentions, anaphor, antecedent
        self.shape = antecedent.shape

    def same(self, of_mentions: Array) -> Array:
        return of_mentions[self.anaphor] == of_mentions[self.antecedent]

    def at_starts(self, of_tokens: Array) -> tuple[Array, Array]:
        """The values at the first tokens of the anaphor and of the antecedent."""
        return of_tokens[self.mentions.start[self.anaphor]], of_tokens[self.mentions.start[self.antecedent]]

    @cached_property
    def gap(self) -> Array:
        """The tokens between the two; negative if they overlap."""
        return self.mentions.start[self.anaphor] - self.mentions.end[self.antecedent]

    @cached_property
    def anaphor_kind(self) -> Array:
        """The broad one."""
        return self.mentions.broad_kind[self.anaphor]

    @cached_property
    def both_kinds(self) -> Array:
        """The two broad kinds as one number."""
        return self.anaphor_kind * BROAD_KINDS + self.mentions.broad_kind[self.antecedent]

    @property
    def sentences_apart(self) -> Array:
        return self.mentions.sentence[self.anaphor] - self.mentions.sentence[self.antecedent]


class Pairs:
    """`antecedents[row]` lists the candidates of `anaphors[row]`, padded with -1."""

    def __init__(self, mentions: Mentions, anaphors: Array, antecedents: Array) -> None:
        self.mentions = mentions
        self.anaphors = anaphors
        self.antecedents = antecedents
        self.valid = antecedents >= 0

    @cached_property
    def flat(self) -> tuple[Array, Array]:
        """The anaphor and antecedent of each valid cell, row by row."""
        return self.anaphors.repeat(self.valid.sum(axis=1)), self.antecedents[self.valid]

    @cached_property
    def involved(self) -> tuple[Array, Array, Array]:
        """The mentions that these pairs use, and the places among them of `anaphors` and `antecedents`."""
        used = np.zeros(len(self.mentions) + 1, dtype=bool)  # the last entry absorbs the padding
        used[self.anaphors] = used[self.antecedents] = True
        involved = used[:-1].nonzero()[0]
        place = np.empty(len(used), dtype=np.int64)
        place[involved], place[-1] = np.arange(len(involved)), 0
        return involved, place[self.anaphors], place[self.antecedents]

    @cached_property
    def flat_places(self) -> tuple[Array, Array]:
        """`flat`, as places among the involved mentions."""
        _, anaphors, antecedents = self.involved
        return anaphors.repeat(self.valid.sum(axis=1)), antecedents[self.valid]

    def as_table(self) -> MentionPairs:
        """[anaphors, candidates]. A padding cell holds the batch's first mention."""
        return MentionPairs(self.mentions, self.anaphors[:, None], np.maximum(self.antecedents, 0))

    def as_list(self) -> MentionPairs:
        """[valid pairs]"""
        return MentionPairs(self.mentions, *self.flat)

    def where(self, kept: Array) -> "Pairs":
        return Pairs(self.mentions, self.anaphors, np.where(kept, self.antecedents, -1))


class CandidateIndex:
    def __init__(self, mentions: Mentions, settings: Candidates) -> None:
        self.mentions = mentions
        self.first = mentions.document.searchsorted(mentions.document)  # of each mention's document
        longest = int((np.arange(len(mentions)) - self.first).max(initial=0))
        self.window = max(min(settings.window or longest, longest), 1)
        self._has_speakers = any(document.speakers for document in mentions.words.documents)
        self.same_name = settings.same_name if longest > self.window else 0
        self.previous = [previous_equal(keys) for keys in self._name_keys()] if self.same_name else []

    def _name_keys(self) -> list[Array]:
        """The same words, head, first or last name, or initials. A mention without one gets a key of its own."""
        mentions = self.mentions
        own = np.arange(len(mentions), dtype=np.uint64)
        other_end = mentions.first_key if mentions.words.language.head_final else mentions.last_key
        return [
            mentions.text_key,
            np.where(mentions.kind < Kind.DEMONSTRATIVE, mentions.head_key, own),
            np.where(mentions.kind == Kind.NAME, other_end, own),
            np.where(mentions.acronym_key != 0, mentions.acronym_key, own),
        ]

    def blocks(self, max_pairs: int) -> Iterator[Pairs]:
        rows = max(max_pairs // (self.window + self.same_name * len(self.previous)), 1)
        for start in range(0, len(self.mentions), rows):
            yield self.pairs(np.arange(start, min(start + rows, len(self.mentions))))

    def pairs(self, anaphors: Array) -> Pairs:
        antecedents = anaphors[:, None] - np.arange(1, self.window + 1)
        antecedents[antecedents < self.first[anaphors, None]] = -1
        if self.same_name:
            namesakes = []
            for previous in self.previous:
                found = anaphors
                for _ in range(self.same_name):
                    found = np.where(found >= 0, previous[found], -1)
                    namesakes.append(np.where(found < anaphors - self.window, found, -1))
            distant = np.sort(np.stack(namesakes, axis=1), axis=1)[:, ::-1]
            distant[:, 1:][distant[:, 1:] == distant[:, :-1]] = -1
            antecedents = np.concatenate([antecedents, distant], axis=1)
        if self._has_speakers and (speaker := self._speaker_saying_i).any():  # two speakers' "I" are two people
            ours, theirs = speaker[anaphors, None], speaker[antecedents]
            antecedents[(ours > 0) & (theirs > 0) & (ours != theirs)] = -1
        return Pairs(self.mentions, anaphors, antecedents)

    @cached_property
    def _speaker_saying_i(self) -> Array:
        mentions = self.mentions
        return mentions.words.speaker[mentions.start] * (
            (mentions.kind == Kind.FIRST) & (mentions.words.quotation[mentions.start] == 0)
        )
