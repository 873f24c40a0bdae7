"""Parquet, through Arrow. Columns that go from one Parquet file to another never leave Arrow, so no type changes."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from io import BufferedIOBase
from itertools import count, groupby, islice, repeat
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints
from urllib.parse import unquote
from zlib import crc32

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow.json import ParseOptions, ReadOptions, read_json

from coref_cnn.common.errors import CorefError
from coref_cnn.common.files import unpacked
from coref_cnn.tables.arrow_cells import values
from coref_cnn.tables.layout import KEY, Layout, Staged
from coref_cnn.tables.rows import Header, Row, TableOptions, text_column

_BATCH_ROWS = 256
_BUFFER_BYTES = 2**20
_GROUP_BYTES = 2**25
_MOST_JSON_BYTES = 2**31 - 1  # that Arrow parses at once
_decode = msgspec.json.Decoder(Staged).decode
_TEXT_TYPES = (pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.large_binary(), pa.binary_view())
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_SCALARS = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


@contextmanager
def _opened(stream: BufferedIOBase, path: str) -> Iterator[pq.ParquetFile]:
    if not stream.seekable():
        raise CorefError(f"{path}: Parquet cannot be read from a pipe; give it as a file")
    try:
        # As nanoseconds, Spark's 9999-12-31 would overflow into another date.
        yield pq.ParquetFile(stream, buffer_size=_BUFFER_BYTES, pre_buffer=False, coerce_int96_timestamp_unit="us")
    except CorefError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise CorefError(f"{path}: cannot be read as Parquet: {' '.join(str(error).split())}") from None


@contextmanager
def _reopened(path: str) -> Iterator[pq.ParquetFile]:
    with Path(path).open("rb") as raw, unpacked(raw, path) as stream, _opened(stream, path) as file:
        yield file


def read(
    stream: BufferedIOBase, path: str, options: TableOptions, folders: Sequence[str] = (), all_cells: bool = True
) -> Iterator[Header | Row | CorefError]:
    """The header, then each row or what is wrong with it.

    `folders` lie between the dataset that was named and this file. Without `all_cells`, only the text and key are read.
    """
    with _opened(stream, path) as file:
        schema = file.schema_arrow
        text = text_column(schema.names, options.column, path)
        if not _holds_text(file, text):
            raise CorefError(f"{path}: the column {schema.names[text]!r} holds {schema.types[text]}, not text")
        partition = _partition(folders, schema.names)
        types = (*map(str, schema.types), *["string"] * len(partition))
        header = Header(
            path,
            (*schema.names, *partition),
            text,
            types,
            folders=tuple(folders) if partition else (),
            from_folders=len(partition),
        )
        yield header
        wanted = [all_cells or place == text or name == KEY for place, name in enumerate(schema.names)]

        def rows(batch: pa.RecordBatch) -> Iterator[tuple[Any, ...]]:
            columns = [
                _texts(column) if place == text else values(column) if wanted[place] else repeat(None)
                for place, column in enumerate(batch.columns)
            ]
            return zip(*columns, *map(repeat, partition.values()), strict=False)

        numbers = count(1)
        for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
            try:
                yield from [Row(header, cells, next(numbers)) for cells in rows(batch)]
            except UnicodeDecodeError:
                for place, number in zip(range(len(batch)), numbers, strict=False):
                    try:
                        yield Row(header, next(rows(batch.slice(place, 1))), number)
                    except UnicodeDecodeError:
                        yield CorefError(f"{path}: row {number}: not UTF-8 text")


def _holds_text(file: pq.ParquetFile, place: int) -> bool:
    """pandas saves a column with nothing in it as numbers."""
    kind = file.schema_arrow.types[place]
    return (kind.value_type if pa.types.is_dictionary(kind) else kind) in _TEXT_TYPES or all(
        batch.column(place).null_count == len(batch) for batch in file.iter_batches(_BATCH_ROWS, use_threads=False)
    )


def _texts(column: pa.Array) -> list[str | None]:
    """Hive and Impala save text as bytes."""
    return [cell.decode() if isinstance(cell, bytes) else cell for cell in column.to_pylist()]


def _partition(folders: Sequence[str], stored: Sequence[str]) -> dict[str, str | None]:
    """The columns that a dataset keeps in the names of its folders: `year=2024`."""
    pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder)
    return {name: None if value == _NO_PARTITION else value for name, value in pairs if name not in stored}


def write(layout: Layout, staged: Path, target: Path) -> None:
    names = layout.names
    given = _stored_schema(layout.header, staged) if layout.header.types else pa.schema([])
    for name in layout.header.names[len(given) :]:
        given = given.append(pa.field(name, pa.string()))
    fields = [given.field(place) for place in layout.kept]
    fields += [pa.field("", _arrow_type(kind)) for kind in layout.added.values()]
    metadata = None if layout.mention_rows else given.metadata  # pandas keeps its index and its types there
    schema = pa.schema([field.with_name(name) for field, name in zip(fields, names, strict=True)], metadata)
    with staged.open("rb") as lines, pq.ParquetWriter(target, schema) as writer:
        group, size = [], 0
        for batch in _batches(map(_decode, lines), layout, schema):
            group.append(batch)
            if (size := size + batch.nbytes) >= _GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, size = [], 0
        if group:
            writer.write_table(pa.Table.from_batches(group))


def _stored_schema(header: Header, staged: Path) -> pa.Schema:
    """That of the inputs. A column that is empty in one of them may have no type there."""
    with staged.open("rb") as lines:
        paths = {document.path for document in map(_decode, lines)}
    with _reopened(header.path) as file:
        schema = file.schema_arrow
    for path in sorted(paths - {header.path}):
        with _reopened(path) as file:
            for place, (known, field) in enumerate(zip(list(schema), file.schema_arrow, strict=False)):
                if pa.types.is_null(known.type) or field.nullable > known.nullable:
                    typed = field if pa.types.is_null(known.type) else known
                    schema = schema.set(place, typed.with_nullable(True))
    if header.from_folders and (notes := schema.pandas_metadata):  # it may say that one of these is no text
        stored = [column for column in notes["columns"] if column["field_name"] in schema.names]
        return schema.with_metadata(schema.metadata | {b"pandas": msgspec.json.encode(notes | {"columns": stored})})
    return schema


def _batches(documents: Iterable[Staged], layout: Layout, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    def batch(own: Sequence[pa.Array], rows: Sequence[msgspec.Raw]) -> pa.RecordBatch:
        lines, rest = b"\n".join(rows), [(str(place), kind) for place, kind in enumerate(schema.types[len(own) :])]
        others = read_json(
            pa.BufferReader(lines),
            ReadOptions(use_threads=False, block_size=min(len(lines) + 1, _MOST_JSON_BYTES)),
            ParseOptions(explicit_schema=pa.schema(rest)),
        )
        return pa.RecordBatch.from_arrays(
            [*own, *(column.combine_chunks() for column in others.columns)], schema=schema
        )

    for path, run in groupby((document for document in documents if document.rows), lambda document: document.path):
        if not path:
            rows = (row for document in run for row in document.rows)
            while some := list(islice(rows, _BATCH_ROWS)):
                yield batch([], some)
            continue
        for source, places, added in _with_source_rows(run, path, layout.header.text):
            yield batch(
                [_take(source.column(place), places) for place in layout.kept if place < source.num_columns], added
            )


def _take(column: pa.Array, places: list[int]) -> pa.Array:
    if places == list(range(len(column))):
        return column
    return pa.concat_arrays([column.slice(place, 1) for place in places])  # `take` lacks some types


def _with_source_rows(
    documents: Iterator[Staged], path: str, text: int
) -> Iterator[tuple[pa.RecordBatch, list[int], list[msgspec.Raw]]]:
    """Batches of the input, with the places in each that are written and the cells to add to those."""
    changed = CorefError(f"{path} has changed during this run; run the command again")
    document = next(documents, None)
    while document:  # once more for each time that the file was named
        with _reopened(path) as file:
            first = last = 0
            for source in file.iter_batches(_BATCH_ROWS, use_threads=False):
                texts = _as_bytes(source.column(text))
                places: list[int] = []
                added: list[msgspec.Raw] = []
                while document and last < document.number <= first + len(source):
                    place = document.number - 1 - first
                    if crc32(texts[place] or b"") != document.checksum:
                        raise changed
                    places += [place] * len(document.rows)
                    added += document.rows
                    last, document = document.number, next(documents, None)
                if places:
                    yield source, places, added
                first += len(source)
        if not last:
            raise changed


def _as_bytes(texts: pa.Array) -> list[Any]:
    """A row that is not UTF-8 has been left out, but is still among these."""
    return list((texts.cast(pa.large_binary()) if texts.null_count < len(texts) else texts).to_pylist())


def _arrow_type(kind: Any) -> pa.DataType:
    if get_origin(kind) in (list, tuple):
        return pa.list_(_arrow_type(get_args(kind)[0]))
    if isinstance(kind, UnionType):  # with None
        return _arrow_type(get_args(kind)[0])
    if kind in _SCALARS:
        return _SCALARS[kind]
    return pa.struct([(name, _arrow_type(part)) for name, part in get_type_hints(kind).items()])
