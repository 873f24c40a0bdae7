"""What resolving a text returns."""

import json
import sys
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import islice, zip_longest
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from coref_cnn.clustering import Links
from coref_cnn.clustering.link_details import LinkDetails
from coref_cnn.common.arrays import Array, running_total
from coref_cnn.common.collector import collector_paused
from coref_cnn.common.document import Document, Span
from coref_cnn.common.files import without_gz
from coref_cnn.entities.edits import Change
from coref_cnn.entities.evidence import Detected, Evidence, Recorded
from coref_cnn.entities.reading import Reading
from coref_cnn.formats import jsonl
from coref_cnn.languages import get_language, guess_language
from coref_cnn.view.page import in_frame, render_page
from coref_cnn.view.terminal import marked_text, wants_colour

DEFAULT_RUNNERS_UP = 2
_FEWEST_TOGETHER = 64  # results; fewer would not repay the import of sparse matrices for their support
_LINK_ARRAYS = attrgetter(
    "details.spans",
    "document.offsets",
    "details.table.anaphor",
    "details.table.antecedent",
    "details.table.probability",
    "details.chosen",
)


class Mention(NamedTuple):
    """`result.text[start:end] == text`."""

    start: int
    end: int
    text: str


class Link(NamedTuple):
    anaphor: Mention
    antecedent: Mention
    probability: float
    support: float  # from the anaphor's other candidates, as the supp_bf clusterers count it


class Entity(NamedTuple):
    name: str
    type: str | None  # person, organisation, place or other; None if the model does not tell
    mentions: list[Mention]
    aliases: list[str]
    form: str  # what `name` is: "name", "description", or failing those "pronoun"


class Edit(NamedTuple):
    """`text` takes the place of `result.text[start:end]`."""

    start: int
    end: int
    text: str
    antecedent: Mention  # the nearest mention before it that has this name, or else the first
    probability: float  # that the name is of the right entity


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    document: Document  # its clusters count tokens
    language: str
    details: LinkDetails
    evidence: Evidence = field(default_factory=Recorded)

    def __getstate__(self) -> dict[str, Any]:
        """Without what has been worked out from the fields."""
        return {own.name: getattr(self, own.name) for own in fields(self)}

    @cached_property
    def _layout(self) -> tuple[str, Array]:
        return self.document.layout()

    @property
    def text(self) -> str:
        """The text as given. Given tokens are joined by spaces, a sentence to a line."""
        return self._layout[0]

    def mentions_at(self, spans: Sequence[Span] | Array) -> list[Mention]:
        """Half-open token spans, as characters of `text`."""
        text, offsets = self._layout
        start, end = np.asarray(spans, dtype=np.int64).reshape(-1, 2).T
        edges = zip(offsets[start, 0].tolist(), offsets[end - 1, 1].tolist(), strict=True)
        return [Mention(first, stop, text[first:stop]) for first, stop in edges]

    @cached_property
    def clusters(self) -> list[list[Mention]]:
        """Each entity's mentions in reading order; entities in order of first mention."""
        return [list(map(self._mention_at, cluster)) for cluster in self.document.clusters or ()]

    @property
    def token_clusters(self) -> list[list[Span]]:
        """The same clusters as half-open token spans, counted across the document."""
        return [list(cluster) for cluster in self.document.clusters or ()]

    @cached_property
    def _mentions(self) -> list[Mention]:
        return self.mentions_at(self.details.spans)

    def _links(self, rows: Array) -> list[Link]:
        return [Link(self._mentions[a], self._mentions[b], *scores) for a, b, *scores in self.details.rows(rows)]

    @cached_property
    def links(self) -> list[Link]:
        """The links that the clusterer chose."""
        return self._links(np.flatnonzero(self.details.chosen))

    @cached_property
    def _runners_up(self) -> dict[Mention, list[Link]]:
        by_anaphor = defaultdict(list)
        for link in self._links(self.details.runners_up(sys.maxsize)):
            by_anaphor[link.anaphor].append(link)
        return by_anaphor

    def runners_up(self, mention: Mention, count: int | None = None) -> list[Link]:
        """The antecedents of `mention` that were not chosen, the most probable first."""
        return self._runners_up.get(mention, [])[:count]

    @cached_property
    def reading(self) -> Reading:
        """The entities and edits in tokens."""
        return Reading(self.document, get_language(self.language), self._layout, self.evidence)

    def _mention_at(self, span: Span) -> Mention:
        text, offsets = self._layout
        start, end = offsets.item(span[0], 0), offsets.item(span[1] - 1, 1)
        return Mention(start, end, text[start:end])

    @cached_property
    @collector_paused()
    def entities(self) -> list[Entity]:
        """One for each cluster, in their order; then the names that are in no cluster."""
        entities = []
        for listed, cluster in zip_longest(self.reading.entities, self.clusters):
            mentions = list(cluster or map(self._mention_at, listed.mentions))
            entities.append(Entity(listed.name, listed.type, mentions, listed.aliases, listed.form))
        return entities

    @property
    def min_probability(self) -> float:
        """The model's default for `edits` and `resolved_text`."""
        return self.evidence.min_probability

    @collector_paused()
    def edits(
        self,
        all_mentions: bool = False,
        *,
        min_probability: float | None = None,
        types: str | Collection[str] | None = None,
        brackets: bool = False,
    ) -> list[Edit]:
        """Third-person pronouns' replacements by their entity's name, in reading order.

        all_mentions: also replace descriptions and short names.
        min_probability: instead of the model's; 0 makes every edit that is grammatical.
        types: only for entities of these types.
        brackets: keep the mention, and add the name after it in square brackets.
        """
        return list(map(self._edit, self.reading.changes(all_mentions, min_probability, types, brackets)))

    def _edit(self, change: Change) -> Edit:
        start, end = self.reading.passage.characters(change.start, change.end)
        return Edit(start, end, change.text, self._mention_at(change.antecedent), change.probability)

    @collector_paused()
    def resolved_text(
        self,
        all_mentions: bool = False,
        *,
        min_probability: float | None = None,
        types: str | Collection[str] | None = None,
        brackets: bool = False,
    ) -> str:
        """The text with these `edits` made."""
        return self.reading.text_with(self.reading.changes(all_mentions, min_probability, types, brackets))

    def to_dict(self, runners_up: int = DEFAULT_RUNNERS_UP) -> dict[str, Any]:
        """A JSON Lines record: character spans for raw text, inclusive token spans for given tokens."""
        return to_dicts([self], runners_up)[0]

    def to_json(self, runners_up: int = DEFAULT_RUNNERS_UP) -> str:
        return jsonl.to_line(self.to_dict(runners_up)).rstrip("\n")

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> "Result":
        """Any JSON Lines record with `clusters` will do. Without `language`, it is guessed from the words."""
        language = record.get("language") or guess_language([jsonl.from_mapping(record, get_language(""))]).code
        document = jsonl.from_mapping(record, get_language(str(language)))
        details = LinkDetails.from_json(record.get("links", []), document)
        evidence: Evidence = Recorded()
        if isinstance(kept := record.get("evidence"), dict) and "min_probability" in kept:  # not a user's own field
            evidence = Recorded.from_json(kept, document)
        elif len(details.table):
            evidence = Detected.from_links(details.spans, details.table)
        return cls(document, str(language), details, evidence)

    @classmethod
    def from_json(cls, line: str) -> "Result":
        return cls.from_dict(json.loads(line))

    def to_html(self) -> str:
        """One self-contained page."""
        return render_page([self])

    def _repr_html_(self) -> str:
        return in_frame(self.to_html())

    def show(self) -> None:
        """Print the text with its mentions marked, in colour on a terminal."""
        print(marked_text(self, wants_colour(sys.stdout)))

    def __repr__(self) -> str:
        shown = [[mention.text for mention in cluster[:8]] for cluster in self.clusters[:8]]
        return f"<Result: {len(self.clusters)} entities {shown}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self.to_dict(0) == other.to_dict(0)

    __hash__ = None  # type: ignore[assignment]


@collector_paused()
def to_dicts(results: Sequence[Result], runners_up: int) -> list[dict[str, Any]]:
    """`to_dict` of each."""
    records = []
    for result, links in zip(results, _written_links(results, runners_up), strict=True):
        document, reading = result.document, result.reading
        record = jsonl.to_record(document)
        record["language"] = result.language
        record["entities"] = [
            listed.to_json(jsonl.written_spans(document, listed.mentions)) for listed in reading.entities
        ]
        record["links"], record["evidence"] = links, reading.recorded().to_json(document)
        records.append(record)
    return records


def _written_links(results: Sequence[Result], runners_up: int) -> list[list[dict[str, Any]]]:
    """The links of many short texts are worked out as one table, since an array operation costs as much for a few."""
    if len(results) < _FEWEST_TOGETHER or any(
        result.document.offsets is None or result.details.support_from is not results[0].details.support_from
        for result in results
    ):
        return [
            result.details.to_json(jsonl.written_spans(result.document, result.details.spans.tolist()), runners_up)
            for result in results
        ]
    spans, offsets, anaphor, antecedent, probability, chosen = zip(*map(_LINK_ARRAYS, results), strict=True)
    table = Links(
        sum(map(len, spans)), _renumbered(anaphor, spans), _renumbered(antecedent, spans), np.concatenate(probability)
    )
    whole = LinkDetails(_renumbered(spans, offsets), table, np.concatenate(chosen), results[0].details.support_from)
    written = np.concatenate(offsets)[whole.spans - [0, 1], [0, 1]].tolist()
    links = iter(whole.to_json(written, runners_up))
    return [list(islice(links, own.tolist().count(True))) for own in chosen]


def _renumbered(places: Sequence[Array], targets: Sequence[Array]) -> Array:
    """Places in each of the `targets`, as places in their concatenation."""
    starts = running_total(np.array(list(map(len, targets))))[:-1]
    return np.asarray((np.concatenate(places).T + starts.repeat(list(map(len, places)))).T)


def read_results(path: Path, language: str | None = None) -> list[Result]:
    """The results in a JSON Lines file, with their links."""
    results: list[Result] = []
    for number, line in jsonl.numbered_lines(path):
        with jsonl.errors_at(path, number):
            record = msgspec.json.decode(line, type=dict)
            key = f"{without_gz(path).stem}-{len(results) + 1}"
            result = Result.from_dict({"language": language, "doc_key": key} | record)
        results.append(replace(result, document=replace(result.document, named="doc_key" in record)))
    return results
