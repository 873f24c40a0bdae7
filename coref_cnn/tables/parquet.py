"""Parquet, through Arrow. Columns that go from one Parquet file to another never leave Arrow, so no type changes."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from io import BufferedIOBase
from itertools import groupby, islice
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from coref_cnn.common.errors import CorefError
from coref_cnn.common.files import unpacked
from coref_cnn.tables.layout import Layout, Staged, checksum
from coref_cnn.tables.rows import Header, Row, TableOptions, text_column

_BATCH_ROWS = 256
_BUFFER_BYTES = 2**20
_GROUP_BYTES = 2**25
_TEXT_TYPES = (pa.string(), pa.large_string(), pa.string_view(), pa.null())
_SCALARS = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


@contextmanager
def _opened(stream: BufferedIOBase, path: str) -> Iterator[pq.ParquetFile]:
    if not stream.seekable():
        raise CorefError(f"{path}: Parquet cannot be read from a pipe; give it as a file")
    try:
        yield pq.ParquetFile(stream, buffer_size=_BUFFER_BYTES, pre_buffer=False)
    except CorefError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise CorefError(f"{path}: cannot be read as Parquet: {error}") from None


@contextmanager
def _reopened(path: str) -> Iterator[pq.ParquetFile]:
    with Path(path).open("rb") as raw, unpacked(raw, path) as stream, _opened(stream, path) as file:
        yield file


def read(stream: BufferedIOBase, path: str, format: str, options: TableOptions) -> Iterator[Header | Row]:
    with _opened(stream, path) as file:
        schema = file.schema_arrow
        text = text_column(schema.names, options.column, path)
        kind = schema.types[text]
        if (kind.value_type if pa.types.is_dictionary(kind) else kind) not in _TEXT_TYPES:
            raise CorefError(f"{path}: the column {schema.names[text]!r} holds {kind}, not text")
        header = Header(path, tuple(schema.names), text, tuple(map(str, schema.types)))
        yield header
        number = 0
        for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
            for cells in zip(*map(_values, batch.columns), strict=True):
                number += 1
                yield Row(header, cells, number)


def _values(column: pa.Array) -> list[Any]:
    wanted = _with_times_as_text(column.type)
    return (column if wanted == column.type else column.cast(wanted)).to_pylist()


def _with_times_as_text(kind: pa.DataType) -> pa.DataType:
    """Python's own times have no nanoseconds. A duration becomes a count of its units."""
    if pa.types.is_duration(kind):
        return pa.int64()
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind) or pa.types.is_date(kind):
        return pa.string()
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_with_times_as_text(field.type)) for field in kind])
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        inner = _with_times_as_text(kind.value_type)
        return kind if inner == kind.value_type else pa.large_list(inner)
    return kind


def write(layout: Layout, staged: Path, target: Path) -> None:
    names = layout.names
    if layout.header.types:
        with _reopened(layout.header.path) as file:
            given = file.schema_arrow
    else:
        given = pa.schema([(name, pa.string()) for name in layout.header.names])
    fields = [given.field(place) for place in layout.kept]
    fields += [pa.field("", _arrow_type(kind)) for kind in layout.added.values()]
    metadata = None if layout.mention_rows else given.metadata  # pandas keeps its index and its types there
    schema = pa.schema([field.with_name(name) for field, name in zip(fields, names, strict=True)], metadata)
    with staged.open("rb") as lines, pq.ParquetWriter(target, schema) as writer:
        group, size = [], 0
        for batch in _batches(map(msgspec.json.Decoder(Staged).decode, lines), layout, schema):
            group.append(batch)
            if (size := size + batch.nbytes) >= _GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, size = [], 0
        if group:
            writer.write_table(pa.Table.from_batches(group))


def _batches(documents: Iterable[Staged], layout: Layout, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    def batch(own: Sequence[pa.Array], rows: Sequence[Sequence[Any]]) -> pa.RecordBatch:
        others = map(pa.array, zip(*rows, strict=True), schema.types[len(own) :])
        return pa.RecordBatch.from_arrays([*own, *others], schema=schema)

    for path, run in groupby((document for document in documents if document.added), lambda document: document.path):
        if not path:
            rows = (document.cells + more for document in run for more in document.added)
            while some := list(islice(rows, _BATCH_ROWS)):
                yield batch([], some)
            continue
        for source, places, added in _with_source_rows(run, path, layout.header.text):
            yield batch([_take(source.column(place), places) for place in layout.kept], added)


def _take(column: pa.Array, places: list[int]) -> pa.Array:
    if places == list(range(len(column))):
        return column
    return pa.concat_arrays([column.slice(place, 1) for place in places])  # `take` lacks some types


def _with_source_rows(
    documents: Iterator[Staged], path: str, text: int
) -> Iterator[tuple[pa.RecordBatch, list[int], list[list[Any]]]]:
    """Batches of the input, with the places in each that are written and the cells to add to those."""
    changed = CorefError(f"{path} has changed during this run; run the command again")
    document = next(documents, None)
    while document:  # once more for each time that the file was named
        with _reopened(path) as file:
            first = last = 0
            for source in file.iter_batches(_BATCH_ROWS, use_threads=False):
                texts = source.column(text).to_pylist()
                places: list[int] = []
                added: list[list[Any]] = []
                while document and last < document.number <= first + len(source):
                    place = document.number - 1 - first
                    if checksum(texts[place]) != document.checksum:
                        raise changed
                    places += [place] * len(document.added)
                    added += document.added
                    last, document = document.number, next(documents, None)
                if places:
                    yield source, places, added
                first += len(source)
        if not last:
            raise changed


def _arrow_type(kind: Any) -> pa.DataType:
    if get_origin(kind) in (list, tuple):
        return pa.list_(_arrow_type(get_args(kind)[0]))
    if isinstance(kind, UnionType):  # with None
        return _arrow_type(get_args(kind)[0])
    if kind in _SCALARS:
        return _SCALARS[kind]
    return pa.struct([(name, _arrow_type(part)) for name, part in get_type_hints(kind).items()])
