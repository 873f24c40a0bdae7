"""The columns that results add to a table. A new one is one more line in `OF_DOCUMENT` or `OF_MENTION`."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from coref_cnn.resolving.result import Edit, Entity, Mention, Result


class Column(NamedTuple):
    type: Any  # str, int or float, or lists and named tuples of those; any value may be None
    value: Callable[[Any], Any]


class Editing(NamedTuple):
    """The keywords of `Result.edits`."""

    min_probability: float | None = None
    types: tuple[str, ...] | None = None
    brackets: bool = False


class Asked(NamedTuple):
    result: Result
    editing: Editing

    def resolved_text(self) -> str:
        return self.result.resolved_text(**self.editing._asdict())

    def edits(self) -> list[Edit]:
        return self.result.edits(**self.editing._asdict())


class Found(NamedTuple):
    """A mention, with what is known of it."""

    result: Result
    entity: int  # its place in `result.entities`
    name: str
    mention: Mention
    type: str | None
    antecedent: Mention | None
    probability: float | None  # of the link to it


OF_DOCUMENT = {
    "resolved_text": Column(str, Asked.resolved_text),
    "clusters": Column(list[list[Mention]], lambda asked: asked.result.clusters),
    "entities": Column(list[Entity], lambda asked: asked.result.entities),
}
WITH_EDITS = OF_DOCUMENT | {"edits": Column(list[Edit], Asked.edits)}
OF_MENTION = {
    "entity": Column(int, lambda found: found.entity),
    "name": Column(str, lambda found: found.name),
    "mention": Column(str, lambda found: found.mention.text),
    "start": Column(int, lambda found: found.mention.start),
    "end": Column(int, lambda found: found.mention.end),
    "type": Column(str, lambda found: found.type),
    "antecedent": Column(str, lambda found: found.antecedent and found.antecedent.text),
    "probability": Column(float, lambda found: found.probability and round(found.probability, 4)),
}


def mentions_of(result: Result) -> Iterator[Found]:
    """Entity by entity, each in reading order."""
    details = result.details  # `result.links` would also work out each link's support, which costs more than the rest
    table, chosen = details.table, details.chosen
    anaphors, antecedents = (
        result.mentions_at(details.spans[end[chosen]]) for end in (table.anaphor, table.antecedent)
    )
    links = dict(zip(anaphors, zip(antecedents, table.probability[chosen].tolist(), strict=True), strict=True))
    for number, entity in enumerate(result.entities):
        for mention in entity.mentions:
            yield Found(result, number, entity.name, mention, entity.type, *links.get(mention, (None, None)))


def plain(value: Any) -> Any:
    """As JSON would hold it, with named tuples as objects."""
    if (kind := type(value)) is Mention:  # most are
        return {"start": value[0], "end": value[1], "text": value[2]}
    if kind is list:
        return list(map(plain, value))
    return dict(zip(value._fields, map(plain, value), strict=True)) if issubclass(kind, tuple) else value
