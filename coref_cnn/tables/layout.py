"""An output table: which columns it has, and the rows that a result gives it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from zlib import crc32

import msgspec

from coref_cnn.tables import delimited
from coref_cnn.tables.columns import OF_DOCUMENT, OF_MENTION, WITH_EDITS, Asked, Column, mentions_of, plain
from coref_cnn.tables.rows import Header, Row, free_names

KEY = "doc_key"
OF_OTHER_INPUT = Header("", (KEY, "text", "fields"), 1)  # for documents that come from no table
to_json = msgspec.json.Encoder(decimal_format="number", enc_hook=str).encode


class Staged(msgspec.Struct, array_like=True):
    """One document's share of a Parquet file that is still to be written."""

    added: list[list[Any]]  # for each of its rows
    cells: list[str | None]  # its own, unless they are to be copied from this row of a Parquet file:
    path: str = ""
    number: int = 0
    checksum: int = 0  # of the text


def checksum(text: str | None) -> int:
    return crc32((text or "").encode())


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
    def added(self) -> dict[str, Column]:
        columns = OF_MENTION if self.mention_rows else WITH_EDITS if self.edits else OF_DOCUMENT
        if self.mention_rows and KEY not in self.header.names:
            return {KEY: Column(str, lambda found: found.result.document.key)} | columns
        return columns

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
        return ("\ufeff" * self.header.byte_order_mark + self._delimited([self.names])).encode(errors="replace")

    def rows(self, asked: Asked, row: Row | None, fields: Mapping[str, Any]) -> str:
        """Lines of CSV or TSV. For Parquet, a line of JSON, which `parquet.write` takes when all are there."""
        result, columns = asked.result, self.added.values()
        subjects = mentions_of(result) if self.mention_rows else [asked]
        added = [[plain(column.value(subject)) for column in columns] for subject in subjects]
        cells = row.cells if row else (result.document.key, result.text, to_json(fields).decode() if fields else None)
        own = [cells[place] for place in self.kept]
        if self.format == "parquet":
            if row and row.header.types:
                staged = Staged(added, [], row.header.path, row.number, checksum(result.text))
            else:
                staged = Staged(added, own)
            return to_json(staged).decode() + "\n"
        if not row:  # then these cells are of our making too
            own = list(map(delimited.inert, own))
        own = list(map(_as_text, own))
        return self._delimited([own + [_as_text(delimited.inert(cell)) for cell in more] for more in added])

    def _delimited(self, rows: Sequence[Sequence[Any]]) -> str:
        given = self.header.separator
        separator = "\t" if self.format == "tsv" else "," if given == "\t" else given
        return delimited.write(rows, separator, self.header.line_end)


def _as_text(cell: Any) -> str | None:
    if cell is None or isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        return repr(cell)
    return to_json(cell).decode().strip('"')  # JSON writes dates and bytes as strings
