"""An output table: which columns it has, and the rows that a result gives it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any
from zlib import crc32

import msgspec

from coref_cnn.resolving.result import Result
from coref_cnn.tables import delimited
from coref_cnn.tables.columns import OF_DOCUMENT, OF_MENTION, WITH_EDITS, Asked, Column, mention_rows
from coref_cnn.tables.rows import Header, Row, free_names

KEY = "doc_key"
OF_OTHER_INPUT = Header("", (KEY, "text", "fields"), 1)  # for documents that come from no table
to_json = msgspec.json.Encoder(decimal_format="number", enc_hook=str).encode


class Staged(msgspec.Struct, array_like=True, gc=False):
    """One document's share of a Parquet file that is still to be written."""

    rows: list[msgspec.Raw]  # JSON objects, for Arrow to read: the cells by their places, counted from 0
    # Before those come the cells that are to be copied from this row of a Parquet file:
    path: str = ""
    number: int = 0
    checksum: int = 0  # of the text


def _staged(own: Sequence[Any], added: list[list[Any]], *source: Any) -> str:
    return to_json([[dict(enumerate([*own, *more])) for more in added], *source]).decode() + "\n"


@dataclass(frozen=True)
class Layout:
    format: str
    header: Header  # of the input, whose columns come first
    mention_rows: bool
    edits: bool = False

    @cached_property
    def kept(self) -> list[int]:
        """The places of the input's columns that are written. A text is not repeated for each of its mentions."""
        return [place for place in range(len(self.header.names)) if not self.mention_rows or place != self.header.text]

    @cached_property
    def _columns(self) -> dict[str, Column]:
        return WITH_EDITS if self.edits else OF_DOCUMENT

    @cached_property
    def added(self) -> dict[str, Any]:
        """Our columns' types."""
        if not self.mention_rows:
            return {name: column.type for name, column in self._columns.items()}
        return OF_MENTION if KEY in self.header.names else {KEY: str} | OF_MENTION

    @property
    def names(self) -> list[str]:
        """The input's columns keep their names, so ours give way."""
        own = [self.header.names[place] for place in self.kept]
        if self.format == "parquet":  # its readers fail on a name that is there twice
            own = free_names(own, (), "input_")
        return own + free_names(self.added, map(str.lower, own), "coref_")

    @property
    def head(self) -> bytes:
        """What stands before the rows."""
        if self.format == "parquet":
            return b""
        line = delimited.write([self.names], self._separator, self.header.line_end)
        return ("\ufeff" * self.header.byte_order_mark + line).encode(errors="replace")

    @cached_property
    def _separator(self) -> str:
        given = self.header.separator
        return "\t" if self.format == "tsv" else "," if given == "\t" else given

    def added_cells(self, batch: Sequence[Asked]) -> list[list[list[Any]]]:
        """For each result, those of each of its rows."""
        if not self.mention_rows:
            columns = [list(map(column.value, batch)) for column in self._columns.values()]
            return [[list(cells)] for cells in zip(*columns, strict=True)]
        if KEY in self.header.names:
            return [mention_rows(asked.result) for asked in batch]
        return [[[asked.result.document.key, *cells] for cells in mention_rows(asked.result)] for asked in batch]

    def rows(self, result: Result, added: list[list[Any]], row: Row | None, fields: Mapping[str, Any]) -> str:
        """Lines of CSV or TSV. For Parquet, a line of JSON, which `parquet.write` takes when all are there."""
        if self.format == "parquet" and row and row.header.types:
            in_folders = row.cells[len(row.cells) - row.header.from_folders :]
            return _staged(in_folders, added, row.header.path, row.number, crc32(result.text.encode()))
        cells = row.cells if row else (result.document.key, result.text, to_json(fields).decode() if fields else None)
        own: list[Any] = list(map(cells.__getitem__, self.kept))
        if self.format == "parquet":
            return _staged(own, added)
        if not row or row.header.types:
            own = list(map(_as_text if row else _as_inert_text, own))  # without a row, these too are of our making
        separator, line_end = self._separator, self.header.line_end
        start = delimited.joined(own, separator) + separator if own else ""
        return "".join([start + delimited.joined(map(_as_inert_text, more), separator) + line_end for more in added])


def _as_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if cell is None:
        return ""
    if isinstance(cell, float):
        return repr(cell)
    if isinstance(cell, Decimal):
        return f"{cell:f}"
    return to_json(cell).decode().strip('"')  # JSON writes dates and bytes as strings


def _as_inert_text(cell: Any) -> str:
    kind = type(cell)
    if kind is list:
        return to_json(cell).decode()
    return delimited.inert(cell) if kind is str else str(cell) if kind is int else _as_text(cell)
