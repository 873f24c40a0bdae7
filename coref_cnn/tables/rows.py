"""What the readers of all table formats give: a header, then rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from coref_cnn.common.errors import CorefError
from coref_cnn.common.files import without_gz

TABLE_FORMATS = ("csv", "tsv", "parquet")
_SUFFIXES = {".csv": "csv", ".tsv": "tsv", ".tab": "tsv", ".parquet": "parquet", ".pq": "parquet", ".parq": "parquet"}
_COMPRESSED_INSIDE = [[".parquet", suffix] for suffix in (".gzip", ".snappy", ".zstd", ".zst", ".brotli", ".lz4")]
_SIZED = (str, bytes, list)
_MOST_LISTED = 100
_LONGEST_LISTED = 60


@dataclass(frozen=True)
class TableOptions:
    column: str | None = None
    separator: str | None = None
    quotes: bool = True


class Header(NamedTuple):
    path: str
    names: tuple[str, ...]
    text: int  # the place of the column to resolve
    types: tuple[str, ...] | None = None  # Parquet's; the cells of other tables are all text
    separator: str = ","
    line_end: str = "\n"
    byte_order_mark: bool = False
    folders: tuple[str, ...] = ()  # of a partitioned dataset, whose names give the last columns
    from_folders: int = 0  # how many


class Row(Struct, frozen=True, gc=False):
    header: Header
    cells: Sequence[Any]
    number: int  # from 1, after the header
    line: int = 0  # where it starts; Parquet has no lines

    @property
    def size(self) -> int:
        if self.header.types is None:
            return sum(map(len, self.cells))
        return sum([len(cell) for cell in self.cells if isinstance(cell, _SIZED)])


def table_named_by(path: Path) -> str | None:
    if [suffix.lower() for suffix in path.suffixes[-2:]] in _COMPRESSED_INSIDE:
        return "parquet"
    return _SUFFIXES.get(without_gz(path).suffix.lower())


def matching(names: Sequence[str], column: str) -> list[int]:
    """The places of this name; or else of those that differ from it only in case and outer spaces."""
    exact = [place for place, name in enumerate(names) if name == column]
    return exact or [place for place, name in enumerate(names) if name.strip().casefold() == column.strip().casefold()]


def text_column(names: Sequence[str], column: str | None, where: str) -> int:
    if column is None:
        raise CorefError(f"{where}: this is a table; name its text with --column. Its columns are {listed(names)}")
    places = matching(names, column)
    if len(places) != 1:
        count = f"{len(places)} columns are" if places else "no column is"
        raise CorefError(f"{where}: {count} named {column!r}. The columns are {listed(names)}")
    return places[0]


def listed(names: Sequence[str]) -> str:
    shown = ", ".join(repr(name[:_LONGEST_LISTED]) for name in names[:_MOST_LISTED])
    return shown + f" and {len(names) - _MOST_LISTED:,} more" * (len(names) > _MOST_LISTED)


def free_names(wanted: Iterable[str], taken: Iterable[str], prefix: str) -> list[str]:
    """Each name as it is, or with the prefix where it is taken. No two of the results are the same."""
    wanted, taken = list(wanted), set(taken)
    spoken_for = taken.union(wanted)
    repeats: dict[str, int] = {}
    names = []
    for name in wanted:
        free = name
        if name in taken:
            while free in spoken_for:
                repeats[name] = repeats.get(name, 0) + 1
                free = prefix + name + f"_{repeats[name]}" * (repeats[name] > 1)
            spoken_for.add(free)
        taken.add(free)
        names.append(free)
    return names
