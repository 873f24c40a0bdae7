"""Which inputs of a run are tables, and whether they fit into one output table."""

from collections.abc import Iterator, Sequence
from io import BufferedIOBase
from pathlib import Path

from coref_cnn.common.errors import CorefError
from coref_cnn.common.files import unpacked, without_gz
from coref_cnn.common.paths import fixed_folder
from coref_cnn.formats import format_named_by, format_of
from coref_cnn.tables import delimited
from coref_cnn.tables.layout import OF_OTHER_INPUT
from coref_cnn.tables.rows import Header, Row, TableOptions, listed, table_named_by

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


class TableInputs:
    def __init__(self, options: TableOptions, output_format: str | None = None, named: Sequence[str] = ()) -> None:
        """`output_format` is that of the table which all rows will go into, if any. `named` are the user's inputs."""
        self.options, self.output_format = options, output_format
        self.tops = set(map(fixed_folder, named))
        self.first: Header | None = None
        self.types: tuple[str, ...] | None = None  # of the columns so far

    def format_of(self, file: Path) -> str:
        """With a column to look for, whatever has no other format's name is a table."""
        if without_gz(file).suffix.lower() in _WORKBOOKS:
            raise CorefError(f"{file}: a workbook cannot be read; save its sheet as CSV in UTF-8")
        table = table_named_by(file)
        if self.options.column is not None:
            name = format_named_by(file)
            return table or ("csv" if name in (None, "text") else str(name))
        name = format_of(file)
        if name == "coin":  # what is left of .tsv after the other corpus formats
            with file.open("rb") as raw, unpacked(raw, file) as stream:
                start = stream.read(1024).removeprefix(b"\xef\xbb\xbf").lstrip()
            return "coin" if not start or start.startswith(b"#Text=") else "tsv"
        return name or table or "text"

    def read(self, stream: BufferedIOBase, path: str, format: str) -> Iterator[Row | CorefError]:
        if format == "parquet":
            from coref_cnn.tables import parquet  # Arrow is slow to import

            if path == "stdin":
                raise CorefError("Parquet cannot be read from standard input; give it as a file")
            parts = parquet.read(stream, path, self.options, self._folders(Path(path)), self.output_format != "parquet")
        else:
            parts = delimited.read(stream, path, format, self.options)
        for part in parts:
            if isinstance(part, Header):
                self._admit(part)
            else:
                yield part

    def admit_other(self, path: str, format: str) -> None:
        """Refuse an input that is no table, where one is needed."""
        if self.options.column is not None and format != "jsonl":
            raise CorefError(f"{path}: --column is for tables and JSON Lines, but this is read as {format}")
        self._admit(OF_OTHER_INPUT._replace(path=path))

    def _folders(self, file: Path) -> tuple[str, ...]:
        """Those between it and the folder that was named."""
        top = next((folder for folder in (file, *file.parents) if folder in self.tops), file)
        return file.relative_to(top).parts[:-1]

    def _admit(self, header: Header) -> None:
        if self.first is None:
            self.first, self.types = header, header.types
        first = self.first
        if self.output_format and header.names != first.names:
            difference = f"its columns are {listed(header.names)}, and not {listed(first.names)}"
        elif self.output_format != "parquet" or not (difference := self._other_types(header, first)):
            return
        raise CorefError(f"{header.path} cannot go into one table with {first.path}: {difference}; write JSON Lines")

    def _other_types(self, header: Header, first: Header) -> str:
        """A column with nothing in it may have the type "null", which goes with any."""
        if header.from_folders != first.from_folders or not (header.types and self.types):
            return "" if header.types is self.types else "its columns have other types"
        for name, own, known in zip(header.names, header.types, self.types, strict=True):
            if own != known and "null" not in (own, known):
                return f"its column {name!r} holds {own}, and not {known}"
        self.types = tuple(
            own if known == "null" else known for own, known in zip(header.types, self.types, strict=True)
        )
        return ""
