"""A batch of documents as arrays with one entry for each token."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain, pairwise, repeat
from operator import itemgetter

import numpy as np

from coref_cnn.common.arrays import Array, number, previous_equal, running_total
from coref_cnn.common.document import Document
from coref_cnn.features.forms import FORM, LONGEST_WORD, describe
from coref_cnn.languages import Language
from coref_cnn.languages.alignment import attached_tokens
from coref_cnn.languages.characters import clean_word
from coref_cnn.languages.protection import WORD_MARKS, is_part_of_word, protected_tokens

PASSAGE_TOKENS = 2048  # encoders read a longer document in passages; links still cross them
ODD = np.uint64(0x9E3779B97F4A7C15)  # spreads small numbers over 64 bits

_CLOSING = frozenset(".,;:!?)")
_REPEAT_BUCKETS = np.array([1, 16, 64, 256])
_REPEAT_REACH = 1500  # tokens; beyond it only a capitalised word counts as repeated
REPEAT_LEVELS = len(_REPEAT_BUCKETS) + 1


def mix(left: Array, right: Array) -> Array:
    """A key for an ordered pair of keys."""
    mixed = (left * ODD) ^ right
    return (mixed ^ (mixed >> 29)) * ODD


class Words:
    def __init__(self, documents: Sequence[Document], language: Language, conventions: Sequence[str] = ()) -> None:
        """`conventions` names the way of annotating that is wanted for each document; by default, a network's own."""
        self.documents = documents
        self.conventions = conventions or [""] * len(documents)
        self.language = language
        self.tokens = list(chain.from_iterable(document.tokens for document in documents))
        distinct = {token: index for index, token in enumerate(dict.fromkeys(self.tokens))}
        cleaned = [token if token.isalnum() else clean_word(token) for token in distinct]
        described = list(map(describe, map(itemgetter(slice(LONGEST_WORD + 1)), cleaned), repeat(language)))
        self.plain = [word for word, _ in described]  # for each distinct token
        self.forms = np.frombuffer(b"".join([record for _, record in described]), FORM)
        self.form = np.fromiter(map(distinct.__getitem__, self.tokens), np.int64, len(self.tokens))
        if cleaned != list(distinct):  # no feature sees a line-end hyphen or an invisible character
            self.tokens = list(map(cleaned.__getitem__, self.form.tolist()))
        self.document_starts = running_total(np.array([len(document.tokens) for document in documents], dtype=np.int64))
        offsets = list(zip(documents, self.document_starts.tolist(), strict=False))
        self.sentence_starts = np.array([0, *(at + end for part, at in offsets for end in part.sentence_ends)])
        self.passage_starts = np.array(
            [0, *(at + end for part, at in offsets for _, end in part.passages(PASSAGE_TOKENS))]
        )
        self.document, self.sentence, self.passage = (
            np.arange(len(starts) - 1, dtype=np.int32).repeat(starts[1:] - starts[:-1])
            for starts in (self.document_starts, self.sentence_starts, self.passage_starts)
        )
        self.capital = self.column("capital")
        # Equal for the same word, in any case, within one document.
        self.key = mix(self.document.astype(np.uint64), self.column("key"))

    def __len__(self) -> int:
        return len(self.tokens)

    def column(self, name: str, tokens: Array | slice = slice(None)) -> Array:
        return self.forms[name][self.form[tokens]]

    def passage_end(self, tokens: Array) -> Array:
        """Where the passage of each of these tokens ends."""
        return self.passage_starts[1:].take(self.passage[tokens])

    def stretches(self, max_tokens: int) -> list[slice]:
        """Runs of whole passages, each small enough to encode at once."""
        edges = [0]
        starts = self.passage_starts.tolist()
        for start, end in pairwise(starts):
            if end - edges[-1] > max_tokens and start > edges[-1]:
                edges.append(start)
        return [slice(start, end) for start, end in zip(edges, [*edges[1:], len(self)], strict=True) if end > start]

    def may_be_mentions(self, start: Array, end: Array) -> Array:
        """A mention may hold a whole protected span, but not lie in one or cross its edge. Part of a word is none."""
        allowed = np.ones(len(start), dtype=bool)
        if self._protection:
            total, continues = self._protection
            allowed = (total[end] - total[start] < end - start) & ~continues[start] & ~continues[end]
        if self._is_mark is None:
            return allowed
        beside_mark = self._is_mark[start - 1] | self._is_mark[end % max(len(self), 1)]
        for row in np.flatnonzero(beside_mark & (end - start == 1) & (self.column("pronoun", start) > 0)).tolist():
            document = self.document[start[row]]
            token = int(start[row] - self.document_starts[document])
            allowed[row] &= not is_part_of_word(self.documents[document], token, self.language)
        return allowed

    @cached_property
    def _protection(self) -> tuple[Array, Array] | None:
        """For each edge between tokens: how many protected ones precede it, and whether it lies between two."""
        protected = np.concatenate([protected_tokens(document, self.language) for document in self.documents])
        if not np.count_nonzero(protected):
            return None
        return running_total(protected), np.concatenate([[False], protected[:-1] & protected[1:], [False]])

    @cached_property
    def _is_mark(self) -> Array | None:
        if WORD_MARKS.isdisjoint(self.plain):
            return None
        return np.array([word in WORD_MARKS for word in self.plain], dtype=bool)[self.form]

    @cached_property
    def spelled(self) -> list[str]:
        """Each token's plain word, or "" for punctuation."""
        words = [word if word.isalnum() or any(map(str.isalnum, word)) else "" for word in self.plain]
        return list(map(words.__getitem__, self.form.tolist()))

    @cached_property
    def attached(self) -> Array:
        """Tokens with no space before them. Closing punctuation counts as attached however it was typed."""
        attached = np.concatenate([attached_tokens(document) for document in self.documents])
        attached |= np.array([word in _CLOSING for word in self.plain], dtype=bool)[self.form]
        attached[self.sentence_starts[:-1]] = False
        return attached

    @cached_property
    def set_off(self) -> Array:
        """Tokens that start a sentence where no punctuation shows it, as after a heading."""
        starts = self.sentence_starts[1:-1]
        set_off = np.zeros(len(self), dtype=bool)
        set_off[starts] = [self.tokens[start - 1][-1].isalnum() for start in starts.tolist()]
        set_off[self.passage_starts[:-1]] = False
        return set_off

    @cached_property
    def speaker(self) -> Array:
        """Equal numbers for equal speakers, and 0 for unknown. Their names are never used."""
        if not any(document.speakers for document in self.documents):
            return np.zeros(len(self), dtype=np.int8)
        speakers = (document.speakers or ("",) * len(document.tokens) for document in self.documents)
        return number(chain([""], *speakers))[1:]

    @cached_property
    def quotation(self) -> Array:
        """A number for each quotation, and 0 outside them."""
        quotation = np.zeros(len(self), dtype=np.int32)
        step = self.column("quote")
        opened = -1
        for position in step.nonzero()[0].tolist():
            is_open = opened >= 0 and self.document[opened] == self.document[position] and position - opened < 300
            if is_open and step[position] != 1:
                quotation[opened : position + 1] = opened + 1
            opened = position if step[position] == 1 or (step[position] == 2 and not is_open) else -1
        return quotation

    @cached_property
    def bigram(self) -> Array:
        """A key for each word together with the next in its document."""
        following = np.zeros(len(self), dtype=np.uint64)
        following[:-1] = self.key[1:] * (self.document[1:] == self.document[:-1])
        return mix(self.key, following)

    @cached_property
    def repeats(self) -> Array:
        """[2, tokens]: how far back and ahead the word recurs, in REPEAT_LEVELS steps of which 0 is never."""
        return _REPEAT_BUCKETS.searchsorted(self._repeat_distances(self.key), side="right").astype(np.int8)

    @cached_property
    def bigram_repeats(self) -> Array:
        """[tokens + 1]: whether each word together with the one before it occurs earlier (1), later (2) or both.

        Keys differ between documents and a document has one last word, so a pair across two never recurs.
        """
        earlier, later = self._repeat_distances(self.bigram) > 0
        repeats = np.zeros(len(self) + 1, dtype=np.int8)
        repeats[1:] = earlier + 2 * later
        return repeats

    @cached_property
    def sentence_edge(self) -> Array:
        """Whether each token starts its sentence (1), ends it (2) or both."""
        edge = np.zeros(len(self), dtype=np.int8)
        edge[self.sentence_starts[:-1]] = 1
        edge[self.sentence_starts[1:] - 1] += 2
        return edge

    def _repeat_distances(self, keys: Array) -> Array:
        """[2, tokens]: how far back and how far ahead the same key is, or 0."""
        previous = previous_equal(keys)
        later = (previous >= 0).nonzero()[0]
        distances = np.zeros((2, len(self)), dtype=np.int32)
        if len(later):
            earlier = previous[later]
            apart = later - earlier
            counts = (apart < _REPEAT_REACH) | (self.capital[later] & self.capital[earlier])
            distances[0, later] = distances[1, earlier] = apart * counts
        return distances

    @cached_property
    def totals(self) -> dict[str, Array]:
        """Prefix sums, from which any span's keys are two look-ups."""
        content = self.column("content")
        named = self.capital & content
        return {
            "bigram": running_total(self.bigram),
            "initials": running_total(self.column("initial") * named),
            "named": running_total(named),
            "content": running_total(content),
        }

    @cached_property
    def positions(self) -> dict[str, Array]:
        """Where the content words and phrase breaks are, each list closed by the number of tokens."""
        return {name: np.concatenate([self.column(name), [True]]).nonzero()[0] for name in ("content", "breaks")}
