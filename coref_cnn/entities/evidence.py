"""What a model says beside its clusters: fresh from the networks, or as a JSON record has kept it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from coref_cnn.clustering import Links
from coref_cnn.common.arrays import Array
from coref_cnn.common.document import Document, Span, reading_order
from coref_cnn.common.errors import CorefError
from coref_cnn.config.settings import Calibration, Share
from coref_cnn.entities.confidence import DEFAULT_CALIBRATION, Confidence, Judgement
from coref_cnn.entities.names import Named
from coref_cnn.entities.passage import Passage
from coref_cnn.features.mention_types import MENTION_TYPES
from coref_cnn.formats import jsonl

SURE_MENTION = 0.5  # a detected span that joins no chain counts as a singleton above this
_NOTHING_JUDGED = Judgement({}, {})
_OWNED = 12  # the mentions on either side of a possessive among which its phrase is looked for


@dataclass(frozen=True)
class Detected:
    spans: Array  # [mentions, 2], in reading order
    found: Array  # the probability that each is a mention
    is_name: Array
    types: Array | None
    links: Links
    calibration: Calibration = DEFAULT_CALIBRATION

    @classmethod
    def from_links(cls, spans: Array, links: Links) -> "Detected":
        """For a record that has kept nothing else."""
        return cls(spans, np.full(len(spans), SURE_MENTION), np.zeros(len(spans), dtype=bool), None, links)

    @property
    def min_probability(self) -> float:
        return self.calibration.min_probability

    def lone_names(self, passage: Passage) -> dict[Span, str | None]:
        """Sure mentions in no cluster that may hold a name, with their types."""
        clustered, words, names = set(chain(*passage.document.clusters or ())), passage.words, {}
        found, is_name = self.found.tolist(), self.is_name.tolist()
        for row, (start, end) in enumerate(self.spans.tolist()):
            may_be_name = is_name[row] or (end - start > 1 and not words[end - 1].islower())
            if may_be_name and found[row] > SURE_MENTION and (start, end) not in clustered:
                names[start, end] = None if self.types is None else MENTION_TYPES[self.types.item(row)]
        return names

    def possessives(self, passage: Passage) -> dict[int, bool]:
        """Whether a longer mention goes on from each final "her" or "'s", where the model has a view."""
        doubtful, readings = passage.language.maybe_possessive, {}
        for cluster in passage.document.clusters or () if doubtful else ():
            for start, end in cluster:
                if passage.words[end - 1].lower() in doubtful:
                    row = int(self.spans[:, 0].searchsorted(start))
                    near = slice(max(row - _OWNED, 0), row + _OWNED)
                    spans = list(zip(self.spans[near].tolist(), self.found[near].tolist(), strict=True))
                    longer = max((found for (a, b), found in spans if a == start and b > end), default=0.0)
                    apart = max((found for (a, _), found in spans if a == end), default=0.0)
                    if longer > SURE_MENTION or (apart > SURE_MENTION and not longer):
                        readings[end - 1] = longer > SURE_MENTION
                    elif end - start > 1 and longer:
                        readings[end - 1] = True
        return readings

    def confidence(self, passage: Passage, entities: Sequence[Named]) -> Confidence:
        return Confidence(passage, entities, self.spans, self.links, self.found, self.is_name, self.types)

    def judge(self, passage: Passage, entities: Sequence[Named]) -> Judgement:
        named = [entity for entity in entities if entity.may_be_edited]
        return self.confidence(passage, named).judge(self.calibration) if named else _NOTHING_JUDGED


class _Record(msgspec.Struct, omit_defaults=True):
    min_probability: Share
    probabilities: list[tuple[int, int, Share]] = []
    names: list[tuple[int, int, str | None]] = []
    possessives: list[tuple[int, int, bool]] = []
    fallbacks: list[tuple[int, int, Span]] = []


@dataclass(frozen=True)
class Recorded:
    """With nothing in it, the clusters are taken as given: each edit has probability 1."""

    min_probability: float = DEFAULT_CALIBRATION.min_probability
    by_mention: Mapping[Span, float] = field(default_factory=dict)
    names: Mapping[Span, str | None] = field(default_factory=dict)
    readings: Mapping[int, bool] | None = None
    fallbacks: Mapping[Span, Span] = field(default_factory=dict)

    def lone_names(self, passage: Passage) -> Mapping[Span, str | None]:
        return self.names

    def possessives(self, passage: Passage) -> Mapping[int, bool]:
        """Given clusters show a possessive too: "[[her] aunt]"."""
        if self.readings is not None:
            return self.readings
        mentions, doubtful = passage.document.mentions, passage.language.maybe_possessive
        longest = dict(reversed(mentions))
        return {
            end - 1: True
            for start, end in mentions
            if longest[start] > end and passage.words[end - 1].lower() in doubtful
        }

    def judge(self, passage: Passage, entities: Sequence[Named]) -> Judgement:
        return Judgement(self.by_mention, self.fallbacks)

    def to_json(self, document: Document) -> dict[str, Any]:
        record: dict[str, Any] = {"min_probability": self.min_probability}
        fields: dict[str, Mapping[Span, Any]] = {"probabilities": self.by_mention, "names": self.names}
        if self.readings:
            fields["possessives"] = {(token, token + 1): value for token, value in self.readings.items()}
        if self.fallbacks:
            sources = jsonl.written_spans(document, list(self.fallbacks.values()))
            fields["fallbacks"] = dict(zip(self.fallbacks, sources, strict=True))
        for name, own in fields.items():
            if own:
                record[name] = rows = jsonl.written_spans(document, list(own))
                for row, value in zip(rows, own.values(), strict=True):
                    row.append(value)
        return record

    @classmethod
    def from_json(cls, value: Any, document: Document) -> "Recorded":
        try:
            record = msgspec.convert(value, _Record)
        except msgspec.ValidationError as error:
            raise CorefError(f"cannot read 'evidence': {error}") from None

        def by_span(rows: Sequence[tuple[int, int, Any]]) -> dict[Span, Any]:
            spans = jsonl.read_spans(document, [row[:2] for row in rows], "evidence")
            return dict(zip(spans, (row[2] for row in rows), strict=True))

        names = dict(sorted(by_span(record.names).items(), key=lambda item: reading_order(item[0])))
        readings = {end - 1: value for (_, end), value in by_span(record.possessives).items()}
        written = by_span(record.fallbacks)
        fallbacks = dict(zip(written, jsonl.read_spans(document, list(written.values()), "evidence"), strict=True))
        return cls(record.min_probability, by_span(record.probabilities), names, readings, fallbacks)


Evidence = Detected | Recorded
