"""What the turns of a transcript settle: each label is a mention, of the same entity as its speaker's "I"."""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from coref_cnn.clustering import Links
from coref_cnn.common.arrays import Array, previous_equal
from coref_cnn.common.document import Document, Span
from coref_cnn.features.forms import Kind
from coref_cnn.features.mentions import Mentions
from coref_cnn.features.words import Words
from coref_cnn.languages.characters import clean_word

_LONGEST_LABEL = 32  # tokens, with a time stamp and a role
_LABEL_LOGIT = 4.0  # as sure as the detector gets


class Turns:
    """Of the raw texts in a batch. Speakers that come with given tokens have no labels, and are left to the model."""

    def __init__(self, words: Words) -> None:
        self.words = words
        self.is_transcript = [bool(part.speakers) and part.text is not None for part in words.documents]
        spans = [
            (offset + start, offset + end)
            for document, offset in compress(
                zip(words.documents, words.document_starts, strict=False), self.is_transcript
            )
            for start, end in _labels(document)
        ]
        labels = np.array(spans, dtype=np.int64).reshape(-1, 2).T
        self.labels = labels[:, words.may_be_mentions(*labels)] if spans else labels

    def with_labels(self, spans: Array, logits: list[float], stretch: slice) -> tuple[Array, list[float]]:
        """The detected spans [2, spans] of a stretch, with its labels in the place of any that overlap them."""
        if not self.labels.size:
            return spans, logits
        labels = self.labels[:, slice(*self.labels[0].searchsorted([stretch.start, stretch.stop]))]
        labels = labels[:, labels[1] <= self.words.passage_end(labels[0])]
        if not labels.size:
            return spans, logits
        apart = labels[1].searchsorted(spans[0], "right") == labels[0].searchsorted(spans[1])
        spans = np.concatenate([spans[:, apart], labels], axis=1)
        scores = np.concatenate([np.array(logits)[apart], np.full(labels.shape[1], _LABEL_LOGIT)])
        order = np.lexsort((-spans[1], spans[0]))
        return spans[:, order], scores[order].tolist()

    def settle(self, links: Links, mentions: Mentions) -> tuple[Links, Array]:
        """The links with each speaker's mentions in one chain, apart from other speakers'; and those mentions."""
        words, start = self.words, mentions.start
        if not any(self.is_transcript):
            return links, start[:0]
        is_label = np.isin(start * (len(words) + 1) + mentions.end, self.labels[0] * (len(words) + 1) + self.labels[1])
        says_i = (mentions.kind == Kind.FIRST) & (words.quotation[start] == 0)
        is_own = (is_label | says_i) & (words.speaker[start] > 0) & np.take(self.is_transcript, mentions.document)
        own = np.flatnonzero(is_own)
        previous = previous_equal(
            words.speaker[start[own]].astype(np.int64) * len(words.documents) + mentions.document[own]
        )
        anaphors, antecedents = own[previous >= 0], own[previous[previous >= 0]]
        overruled = np.isin(links.anaphor, anaphors) | (is_own[links.anaphor] & is_own[links.antecedent])
        return links.select(~overruled).with_sure_links(anaphors, antecedents), np.union1d(anaphors, antecedents)


def _labels(document: Document) -> Iterator[Span]:
    """Where a sentence opens with its speaker's name and a colon. "Q" and "A" name nobody."""
    assert document.speakers
    for start, end in document.sentence_spans:
        name = "".join(document.speakers[start].lower().split())
        opening = document.tokens[start : min(end, start + _LONGEST_LABEL)]
        if len(name) > 1 and ":" in opening:
            words = [clean_word(token).lower() for token in opening[: opening.index(":")]]
            firsts = (first for first, word in enumerate(words) if name.startswith(word))
            spans = ((first, stop) for first in firsts for stop in range(first + 1, len(words) + 1))
            if found := next(((first, stop) for first, stop in spans if "".join(words[first:stop]) == name), None):
                yield start + found[0], start + found[1]
