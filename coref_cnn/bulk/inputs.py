"""Turning paths and standard input into a stream of small batches that any worker can take."""

import re
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from io import BufferedIOBase, BufferedReader
from itertools import count
from pathlib import Path
from typing import cast

from msgspec import Struct

from coref_cnn.bulk.table_inputs import TableInputs
from coref_cnn.common.document import Document
from coref_cnn.common.errors import CorefError
from coref_cnn.common.files import sibling, unpacked, without_gz
from coref_cnn.common.paths import expand
from coref_cnn.formats import (
    NAMED_BY_FILE,
    READERS,
    companions,
    format_named_by,
    name_skipped,
    read_documents,
)
from coref_cnn.formats.conllu_writer import SentenceIds
from coref_cnn.tables.rows import TABLE_FORMATS, Row

MAX_DOCUMENT_BYTES = 2**26
STDIN = "-"
_BATCH_BYTES = 2**16
_BATCH_ITEMS = 256
# What Spark, Hadoop and Dask leave beside the parts of a table.
_DATASET_NOTE = re.compile(r"_SUCCESS|_(?:common_)?metadata|_(?:started|committed)_\d+|\..+\.crc")


class Item(Struct, frozen=True):
    """One document, or the reason that it could not be read. Workers decode and tokenize what is raw."""

    path: str
    content: bytes | Row | Document | CorefError
    line: int = 0  # of a JSON Lines record; 0 for a whole text
    record: int = 0  # the same, not counting blank lines

    @property
    def size(self) -> int:
        if isinstance(self.content, Row):
            return self.content.size
        if isinstance(self.content, Document):
            return 6 * len(self.content.tokens)
        return len(self.content) if isinstance(self.content, bytes) else 0

    @property
    def name(self) -> str:
        if isinstance(self.content, Document):
            return f"{self.path}: document {self.content.key!r}"
        if isinstance(self.content, Row):
            return f"{self.path}:{self.content.line or f' row {self.content.number}'}"
        return f"{self.path}:{self.line}" if self.line else self.path


def list_inputs(patterns: Sequence[str], given_mentions: bool, working: Collection[Path]) -> list[Path | CorefError]:
    """Every visible file of a folder counts. Of a brat pair, the one that is needed is taken.

    `working` are the files that grow while this run does. No folder or glob stands for them.
    """

    def accept(file: Path) -> bool:
        if _DATASET_NOTE.fullmatch(file.name):
            return False
        if without_gz(file).suffix not in (".txt", ".ann"):
            return True
        paired = all(sibling(file, suffix).exists() for suffix in (".txt", ".ann"))
        return not (paired and (without_gz(file).suffix == ".txt") == given_mentions)

    found: list[Path | CorefError] = []
    for pattern in patterns:
        if pattern == STDIN:
            found.append(Path(STDIN))
            continue
        if Path(pattern).expanduser().resolve() in working:
            raise CorefError(f"{pattern} is both an input and the output; write to another place")
        try:
            files, skipped = expand(pattern, accept)
        except (CorefError, OSError) as error:
            found.append(CorefError(str(error)))
            continue
        files = [file for file in files if file.resolve() not in working]
        name_skipped(pattern, [file for file in skipped if accept(file) and file.resolve() not in working])
        found += files or [CorefError(f"{pattern}: this folder has no files to read")]
    return found


def files_opened(files: Iterable[Path | CorefError], format: str | None) -> Iterator[Path]:
    """The inputs and what belongs with them. An annotation counts with its text even where it is not needed."""
    for file in files:
        if file == Path(STDIN):
            yield Path("/dev/stdin")
        elif isinstance(file, Path):
            yield from (file, *companions(file, "brat" if format_named_by(file) == "text" else format))


def read_items(
    files: Sequence[Path | CorefError], format: str | None, language: str, tables: TableInputs
) -> Iterator[Item]:
    if format is not None and format not in (known := (*READERS, *TABLE_FORMATS)):
        raise CorefError(f"unknown format {format!r}; choose from {', '.join(known)}")
    sentence_ids = SentenceIds(reserve_ours=any(isinstance(f, Path) and format_named_by(f) != "conllu" for f in files))
    for file in files:
        if isinstance(file, CorefError):
            yield Item("", file)
            continue
        try:
            if str(file) == STDIN:
                with unpacked(cast(BufferedReader, sys.stdin.buffer), "stdin") as stream:
                    yield from _raw_items(stream, "stdin", format or tables.format_of(file), tables)
            elif (name := format or tables.format_of(file)) in ("text", "jsonl", *TABLE_FORMATS):
                with file.open("rb") as raw, unpacked(raw, file) as stream:
                    yield from _raw_items(stream, str(file), name, tables)
            else:
                tables.admit_other(str(file), name)
                for document in map(sentence_ids.in_source, read_documents(file, name, language)):
                    yield Item(str(file), replace(document, key=str(file)) if name in NAMED_BY_FILE else document)
        except (CorefError, OSError) as error:
            yield Item(str(file), CorefError(str(error)))
        except MemoryError:
            yield Item(str(file), CorefError(f"{file}: there is not enough memory to read it"))


def _raw_items(stream: BufferedIOBase, path: str, format: str, tables: TableInputs) -> Iterator[Item]:
    if format in TABLE_FORMATS:
        yield from (Item(path, row) for row in tables.read(stream, path, format))
        return
    tables.admit_other(path, format)
    limit = f"larger than the limit of {MAX_DOCUMENT_BYTES:,} bytes for one document"
    if format == "text":
        data = stream.read(MAX_DOCUMENT_BYTES + 1)
        yield Item(path, data if len(data) <= MAX_DOCUMENT_BYTES else CorefError(f"{path}: {limit}"))
        return
    if format != "jsonl":
        raise CorefError("standard input can be text, jsonl, csv or tsv; give other formats as files")
    next_line = partial(stream.readline, MAX_DOCUMENT_BYTES + 1)
    records = count(1)
    for number, line in enumerate(iter(next_line, b""), 1):
        if len(line) > MAX_DOCUMENT_BYTES:
            while line and not line.endswith(b"\n"):
                line = next_line()
            yield Item(path, CorefError(f"{path}:{number}: {limit}"))
        elif line.removeprefix(b"\xef\xbb\xbf").strip():
            yield Item(path, line, number, next(records))


Batch = list[tuple[int, Item]]  # with each item's place in the output, from 1


def in_batches(items: Iterable[Item], scale: int = 1) -> Iterator[Batch]:
    """A large item is alone in its batch, so that no other shares its fate."""
    batch: Batch = []
    size = 0
    for number, item in enumerate(items, 1):
        if (own := item.size) >= _BATCH_BYTES * scale and batch:
            yield batch
            batch, size = [], 0
        batch.append((number, item))
        size += own
        if size >= _BATCH_BYTES * scale or len(batch) == _BATCH_ITEMS * scale:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
