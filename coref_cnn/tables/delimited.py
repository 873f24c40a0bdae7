"""CSV and TSV. Every cell is text, and stays the text that it is."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from io import BufferedIOBase, TextIOWrapper
from itertools import chain
from typing import Any, BinaryIO, cast

from coref_cnn.common.errors import CorefError, input_error
from coref_cnn.common.files import decode
from coref_cnn.tables.rows import Header, Row, TableOptions, matching, text_column

MAX_ROW_CHARACTERS = 2**26
MAX_COLUMNS = 2**14
_PARQUET_START = "PAR1\x15"
_SEPARATORS = ",;\t|"
_FORMULA = re.compile(r"[\t\r\0]|\s*+[=+\-@＝＋－＠]")
_QUOTE_ADVICE = "if quote marks are ordinary characters in this table, give --no-quotes"


class _Lines:
    """A file's lines for `csv.reader`, keeping those of the row that it is reading."""

    def __init__(self, stream: BufferedIOBase, path: str) -> None:
        # Bytes that are not UTF-8 get through here, so that they cost only their own row.
        self.file = TextIOWrapper(cast(BinaryIO, stream), "utf-8", "surrogateescape", newline="")
        self.path = path
        self.start, self.size = 1, 0
        self.row: list[str] = []
        self.ended = False

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = self.file.readline(MAX_ROW_CHARACTERS + 1)
        if not line:
            self.ended = True
            raise StopIteration
        self.row.append(line)
        self.size += len(line)
        if self.size > MAX_ROW_CHARACTERS:
            raise self.error(
                f"longer than the limit of {MAX_ROW_CHARACTERS:,} characters for a row; the rest is not read"
            )
        return line

    def next_row(self) -> None:
        self.start += len(self.row)
        self.row, self.size = [], 0

    def require_utf8(self) -> None:
        if not (row := "".join(self.row)).isascii() or "\0" in row:
            decode(row.encode(errors="surrogateescape"), self.path, self.start)

    def error(self, cause: str) -> CorefError:
        return input_error(self.path, self.start, cause)


def read(stream: BufferedIOBase, path: str, format: str, options: TableOptions) -> Iterator[Header | Row | CorefError]:
    """The header, then each row or what is wrong with it. An error that leaves the rest unreadable is raised."""
    csv.field_size_limit(MAX_ROW_CHARACTERS)
    lines = _Lines(stream, path)
    header = _read_header(lines, format, options)
    yield header
    reader = _reader(lines, header.separator, options)
    number = blank = 0
    while True:
        lines.next_row()
        cells: list[str] | CorefError
        try:
            if (found := _next_cells(reader, lines, header)) is None:
                return
            cells = found
        except _BadRow as error:
            cells = error
        if cells == []:
            blank += len(header.names) == 1  # there it is an empty cell, unless only blank lines follow
            continue
        for before in range(blank, 0, -1):
            number += 1
            yield Row(header, [""], number, lines.start - before)
        number, blank = number + 1, 0
        yield cells if isinstance(cells, CorefError) else Row(header, cells, number, lines.start)


class _BadRow(CorefError):
    """The next row can still be read."""


def _next_cells(reader: Iterator[list[str]], lines: _Lines, header: Header) -> list[str] | None:
    """No cells for a blank line, and None at the end."""
    width = len(header.names)
    try:
        cells = next(reader, None)
    except csv.Error:
        if len(lines.row) > 1 or lines.ended:
            cause = f"a quoted cell in this row does not end properly, so the rest is not read; {_QUOTE_ADVICE}"
            raise lines.error(cause) from None
        cells = lines.row[0].rstrip("\r\n").split("\t")  # many programs write TSV with no quoting at all
        if header.separator != "\t" or len(cells) != width:
            raise _BadRow(lines.error(f"text follows the quote mark that ends a cell; {_QUOTE_ADVICE}")) from None
    try:
        lines.require_utf8()
    except CorefError as error:
        raise _BadRow(error) from None
    if not cells or len(cells) == width:
        return cells
    if not lines.row[0].strip():
        return []
    advice = f"a cell that holds {header.separator!r} or a line break needs quote marks around it"
    raise _BadRow(lines.error(f"the header has {width} cells, but this row has {len(cells)}; {advice}"))


def _reader(lines: Iterable[str], separator: str, options: TableOptions, strict: bool = True) -> Iterator[list[str]]:
    quoting = csv.QUOTE_MINIMAL if options.quotes else csv.QUOTE_NONE
    return csv.reader(lines, delimiter=separator, quoting=cast(Any, quoting), strict=strict)


def _read_header(lines: _Lines, format: str, options: TableOptions) -> Header:
    marked, separators = False, options.separator or "\t" * (format == "tsv") + _SEPARATORS
    for line in lines:
        if line.startswith(_PARQUET_START):
            raise CorefError(f"{lines.path}: this is Parquet; give it as a file, with --from parquet")
        lines.require_utf8()
        marked |= line.startswith("\ufeff")
        line = line.lstrip("\ufeff")
        if line.lower().startswith("sep=") and len(line.rstrip("\r\n")) == len("sep=;"):  # Excel's hint
            separators = options.separator or line[len("sep=")]
        elif line.strip():
            break
        lines.next_row()
    else:
        raise CorefError(f"{lines.path}: the table is empty; its first line must name the columns")
    if max(map(line.count, separators)) >= MAX_COLUMNS:
        raise lines.error(f"more than the limit of {MAX_COLUMNS:,} columns")

    def fit(separator: str) -> tuple[bool, int]:
        names = next(_reader([line], separator, options, strict=False))
        return bool(options.column is not None and matching(names, options.column)), len(names)

    separator = max(separators, key=fit)
    try:
        names = next(_reader(chain([line], lines), separator, options))
    except csv.Error:
        raise lines.error(f"a quoted name in the header does not end properly; {_QUOTE_ADVICE}") from None
    lines.require_utf8()
    try:
        text = text_column(names, options.column, f"{lines.path}:{lines.start}")
    except CorefError as error:
        raise CorefError(f"{error} (from the first line, so no title may stand above them)") from None
    line_end = "\r\n" if lines.row[-1].endswith("\r\n") else "\n"
    return Header(lines.path, tuple(names), text, None, separator, line_end, marked)


def write(rows: Iterable[Sequence[Any]], separator: str, line_end: str) -> str:
    lines = (joined(["" if cell is None else str(cell) for cell in row], separator) for row in rows)
    return "".join((line or '""') + line_end for line in lines)


def joined(cells: Iterable[str], separator: str) -> str:
    """Quoted as RFC 4180 has it. `csv.writer` goes through each character twice, and is several times slower."""
    return separator.join(
        [
            '"' + cell.replace('"', '""') + '"'
            if separator in cell or '"' in cell or "\n" in cell or "\r" in cell
            else cell
            for cell in cells
        ]
    )


def inert(cell: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
