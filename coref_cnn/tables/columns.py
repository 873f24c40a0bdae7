"""The columns that results add to a table. A new one for each text is one more line in `OF_DOCUMENT`."""

from collections.abc import Callable, Iterable
from itertools import zip_longest
from typing import Any, NamedTuple

from coref_cnn.common.document import Span
from coref_cnn.entities.edits import Change
from coref_cnn.resolving.result import Edit, Entity, Mention, Result

_NO_LINK = None, None


class Column(NamedTuple):
    type: Any  # str, int or float, or lists and named tuples of those; any value may be None
    value: Callable[["Asked"], Any]  # with named tuples as dicts


class Editing(NamedTuple):
    """The keywords of `Result.edits`."""

    min_probability: float | None = None
    types: tuple[str, ...] | None = None
    brackets: bool = False


class Asked:
    """A result's findings as JSON holds them. Those of `Result` would only be built to be taken apart again."""

    def __init__(self, result: Result, editing: Editing) -> None:
        self.result, self.reading, self.editing = result, result.reading, editing
        self._clusters: list[Any] | None = None

    def _changes(self) -> list[Change]:
        return self.reading.changes(False, *self.editing)

    def _mentions(self, spans: Iterable[Span]) -> list[dict[str, Any]]:
        text, offset, mentions = self.reading.passage.text, self.reading.passage.offsets.item, []
        for first, stop in spans:
            start, end = offset(first, 0), offset(stop - 1, 1)
            mentions.append({"start": start, "end": end, "text": text[start:end]})
        return mentions

    def resolved_text(self) -> str:
        return self.reading.text_with(self._changes())

    def clusters(self) -> list[Any]:
        if self._clusters is None:
            self._clusters = list(map(self._mentions, self.result.document.clusters or ()))
        return self._clusters

    def entities(self) -> list[dict[str, Any]]:
        return [
            listed.to_json(cluster or self._mentions(listed.mentions))
            for listed, cluster in zip_longest(self.reading.entities, self.clusters())
        ]

    def edits(self) -> list[dict[str, Any]]:
        edits = self.result.edits(**self.editing._asdict())
        return [edit._asdict() | {"antecedent": edit.antecedent._asdict()} for edit in edits]


OF_DOCUMENT = {
    "resolved_text": Column(str, Asked.resolved_text),
    "clusters": Column(list[list[Mention]], Asked.clusters),
    "entities": Column(list[Entity], Asked.entities),
}
WITH_EDITS = OF_DOCUMENT | {"edits": Column(list[Edit], Asked.edits)}
OF_MENTION = {
    "entity": int,  # its place in `result.entities`
    "name": str,
    "mention": str,
    "start": int,
    "end": int,
    "type": str,
    "antecedent": str,
    "probability": float,  # of the link to it
}


def mention_rows(result: Result) -> list[list[Any]]:
    """The cells of `OF_MENTION`: entity by entity, each in reading order."""
    passage, details = result.reading.passage, result.details
    text, characters = passage.text, passage.characters
    table, spans, links = details.table, details.spans.tolist(), {}
    for row in details.chosen.nonzero()[0].tolist():  # `result.links` would also work out each one's support
        start, end = characters(*spans[table.antecedent.item(row)])
        links[tuple(spans[table.anaphor.item(row)])] = text[start:end], round(table.probability.item(row), 4)
    rows = []
    for number, listed in enumerate(result.reading.entities):
        for span in listed.mentions:
            start, end = characters(*span)
            rows.append([number, listed.name, text[start:end], start, end, listed.type, *links.get(span, _NO_LINK)])
    return rows
