"""The evidence behind a result's clusters: every scored link, and which were chosen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import msgspec
import numpy as np

from coref_cnn.clustering import Links
from coref_cnn.clustering.choice import support
from coref_cnn.common.arrays import Array
from coref_cnn.common.document import Document, Span, reading_order
from coref_cnn.common.errors import CorefError
from coref_cnn.common.memory import release_freed_memory
from coref_cnn.config.settings import Clustering, Share
from coref_cnn.formats.jsonl import read_spans

_DIGITS = 4


class _Candidate(msgspec.Struct):
    antecedent: Span
    probability: Share
    support: Annotated[float, msgspec.Meta(ge=0)] = 0.0


class _Link(_Candidate, kw_only=True):
    anaphor: Span
    runners_up: list[_Candidate] = []


@dataclass(frozen=True)
class LinkDetails:
    spans: Array  # [mentions, 2] tokens
    table: Links
    chosen: Array  # a mask over the table's rows
    support_from: Clustering | Array  # the settings to compute support under when it is wanted, or its values

    @cached_property
    def support(self) -> Array:
        how = self.support_from
        if not isinstance(how, Clustering):
            return how
        is_candidate = self.table.probability > (how.threshold or 0)
        values = np.zeros(len(self.table))
        values[is_candidate] = support(self.table.select(is_candidate), how.conf_thresh)
        return values

    def rows(self, rows: Array, digits: int = 15) -> Iterator[tuple[int, int, float, float]]:
        """Anaphor, antecedent, probability and support."""
        table = self.table
        columns = (
            table.anaphor[rows],
            table.antecedent[rows],
            table.probability[rows].round(digits),
            self.support[rows].round(digits),
        )
        return zip(*(column.data for column in columns), strict=True)  # lists would hold a book's numbers at once

    def runners_up(self, count: int) -> Array:
        """The rows of each anaphor's best `count` links that were not chosen."""
        rows = np.flatnonzero(~self.chosen)[::-1]
        rows = rows[np.lexsort((-self.table.probability[rows], self.table.anaphor[rows]))]
        anaphor = self.table.anaphor[rows]
        return rows[np.arange(len(rows)) - anaphor.searchsorted(anaphor) < count]

    def _written_rows(self, runners_up: int) -> Array:
        table = self.table
        other = ~self.chosen  # these follow the chosen links, the likeliest and then the nearest first
        rows = np.lexsort((-table.antecedent * other, -table.probability * other, other, table.anaphor))
        first = table.anaphor.searchsorted(table.anaphor)  # sorting leaves each anaphor's rows where they were
        chosen = np.bincount(table.anaphor, self.chosen)[table.anaphor]
        return rows[(chosen > 0) & (np.arange(len(rows)) - first - chosen < runners_up)]

    def to_json(self, spans: Sequence[Any], runners_up: int) -> list[dict[str, Any]]:
        """`spans` says how each mention is written."""
        if not self.chosen.any():
            return []
        rows, links = self._written_rows(runners_up), []
        for is_chosen, (anaphor, antecedent, probability, backing) in zip(
            self.chosen[rows].tolist(), self.rows(rows, _DIGITS), strict=True
        ):
            if is_chosen:
                later, earlier = spans[anaphor], spans[antecedent]
                links.append({"anaphor": later, "antecedent": earlier, "probability": probability, "support": backing})
            else:
                link = {"antecedent": spans[antecedent], "probability": probability, "support": backing}
                links[-1].setdefault("runners_up", []).append(link)
        release_freed_memory(len(self.table))
        return links

    @classmethod
    def from_json(cls, value: Any, document: Document) -> "LinkDetails":
        try:
            links = msgspec.convert(value, list[_Link])
        except msgspec.ValidationError as error:
            raise CorefError(f"cannot read 'links': {error}") from None
        rows = {(link.anaphor, other.antecedent): other for link in links for other in [*link.runners_up, link]}
        written = list({span for pair in rows for span in pair})
        tokens = read_spans(document, written, "links")
        spans = sorted(set(tokens), key=reading_order)
        place = {span: index for index, span in enumerate(spans)}
        index = {span: place[token_span] for span, token_span in zip(written, tokens, strict=True)}
        ordered = sorted(((index[a], index[b], row) for (a, b), row in rows.items()), key=lambda item: item[:2])
        table = Links(
            len(spans), [a for a, _, _ in ordered], [b for _, b, _ in ordered], [row.probability for *_, row in ordered]
        )
        chosen = np.array([isinstance(row, _Link) for *_, row in ordered], dtype=bool)
        return cls(
            np.array(spans, dtype=np.int64).reshape(-1, 2),
            table,
            chosen,
            np.array([row.support for *_, row in ordered]),
        )
