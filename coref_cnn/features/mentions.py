"""The mentions of a batch, in reading order, with what their words say about them."""

from functools import cached_property

import numpy as np

from coref_cnn.common.arrays import Array
from coref_cnn.features.forms import Kind
from coref_cnn.features.strings import MentionStrings
from coref_cnn.features.words import Words, mix

OVERLAP_WORDS = 6
BROAD_KINDS = 3  # nominal, name or pronoun
_GRAMMAR = np.array([(kind > Kind.NAME, kind == Kind.NAME, kind in (Kind.FIRST, Kind.FIRST_PLURAL)) for kind in Kind])


class Mentions:
    """`start` and `end` count the batch's tokens.

    Tags and entity types are read from the documents where these have them; the pipeline strips both
    before it predicts mentions.
    """

    def __init__(self, words: Words, start: Array, end: Array) -> None:
        self.words = words
        self.start = start
        self.end = end
        self.document = words.document[start]
        self.sentence = words.sentence[start]

    def __len__(self) -> int:
        return len(self.start)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.start.shape

    @cached_property
    def stop(self) -> Array:
        """`end`, or the end of the passage in which the mention starts: an encoder sees no further."""
        return np.minimum(self.end, self.words.passage_end(self.start))

    def _total(self, name: str) -> Array:
        total = self.words.totals[name]
        return total[self.end] - total[self.start]

    @cached_property
    def first_content(self) -> Array:
        """The first token that is no determiner, title or punctuation; failing that, the last token."""
        content = self.words.positions["content"]
        return np.minimum(content[self.words.totals["content"][self.start]], self.end - 1)

    @cached_property
    def core_last(self) -> Array:
        """The last content word before any preposition, relative pronoun or comma."""
        breaks, content = self.words.positions["breaks"], self.words.positions["content"]
        stop = np.minimum(breaks.take(breaks.searchsorted(self.first_content, side="right"), mode="clip"), self.end)
        last = content.take(self.words.totals["content"][stop] - 1, mode="clip")
        return np.maximum(np.minimum(last, stop - 1), self.first_content)

    @cached_property
    def head(self) -> Array:
        """A guess at the head word, without a parser."""
        return self.core_last if self.words.language.head_final else self.first_content

    @cached_property
    def kind(self) -> Array:
        pronoun = self.words.column("pronoun", self.start) * (self.end - self.start == 1)
        named = self.words.capital[self.head] & self.words.capital[self.core_last]
        return np.where(pronoun, pronoun, named * Kind.NAME.value)

    @cached_property
    def broad_kind(self) -> Array:
        return np.minimum(self.kind, BROAD_KINDS - 1)

    @cached_property
    def text_key(self) -> Array:
        """Equal for mentions of one document with the same words."""
        bigrams = self.words.totals["bigram"]
        return bigrams[self.end - 1] - bigrams[self.start] + self.words.key[self.start]

    @cached_property
    def head_key(self) -> Array:
        return self.words.key[self.head]

    @cached_property
    def first_key(self) -> Array:
        return self.words.key[self.first_content]

    @cached_property
    def last_key(self) -> Array:
        return self.words.key[self.core_last]

    @cached_property
    def acronym_key(self) -> Array:
        """Equal for an acronym and a name with those initials; 0 for anything else."""
        letters = np.where(self._total("named") > 1, self._total("initials"), self.words.column("letters", self.head))
        return mix(self.document.astype(np.uint64), letters) * (letters != 0)

    @cached_property
    def content_count(self) -> Array:
        """Of `content_words`."""
        return np.minimum(self._total("content"), OVERLAP_WORDS)

    @cached_property
    def content_words(self) -> Array:
        """[OVERLAP_WORDS, mentions]: keys of the first content words, padded with 0."""
        slots = np.arange(OVERLAP_WORDS)[:, None]
        content = self.words.positions["content"]
        tokens = content.take(self.words.totals["content"][self.start] + slots, mode="clip")
        keys = self.words.key.take(tokens, mode="clip") >> np.uint64(32)
        return (keys * (slots < self.content_count)).astype(np.uint32)

    def spellings(self, rows: Array | slice = slice(None)) -> list[tuple[str, ...]]:
        """These mentions' words, in their own case and without punctuation."""
        spelled = self.words.spelled
        spans = zip(self.start[rows].tolist(), self.end[rows].tolist(), strict=True)
        return [tuple(filter(None, spelled[start:end])) for start, end in spans]

    def _in_documents(self) -> list[tuple[int, int, int]]:
        offset = self.words.document_starts[self.document]
        return list(
            zip(self.document.tolist(), (self.start - offset).tolist(), (self.end - offset).tolist(), strict=True)
        )

    @cached_property
    def entity_types(self) -> list[tuple[str, ...]]:
        return [self.words.documents[index].entity_types.get((a, b), ()) for index, a, b in self._in_documents()]

    @cached_property
    def grammar(self) -> Array:
        """[mentions, 3]: is a pronoun, is a proper name, is a first-person pronoun."""
        grammar = _GRAMMAR.take(self.kind, axis=0)
        if any(document.tags for document in self.words.documents):
            for row, (index, start, end) in enumerate(self._in_documents()):
                if tags := self.words.documents[index].tags:
                    grammar[row, 0] |= end - start == 1 and tags[start].startswith(("PRP", "PRON"))
                    grammar[row, 1] = any(tag.startswith(("NNP", "PROPN")) for tag in tags[start:end])
        return grammar

    @cached_property
    def strings(self) -> MentionStrings:
        return MentionStrings(self.spellings())
