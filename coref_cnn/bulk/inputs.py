"""Turning paths and standard input into a stream of small batches that any worker can take."""

import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import BinaryIO

from coref_cnn.document import Document
from coref_cnn.errors import CorefError
from coref_cnn.formats import READERS, find_files, format_of, read_documents

MAX_DOCUMENT_BYTES = 2**26
STDIN = "-"
_BATCH_BYTES = 2**16
_BATCH_ITEMS = 256


@dataclass(frozen=True)
class Item:
    """One document, or the reason that it could not be read. Workers decode and tokenize what is raw."""

    path: str
    content: bytes | Document | CorefError
    line: int = 0  # of a JSON Lines record; 0 for a whole text
    record: int = 0  # the same, not counting blank lines

    @property
    def size(self) -> int:
        if isinstance(self.content, Document):
            return 6 * len(self.content.tokens)
        return len(self.content) if isinstance(self.content, bytes) else 0

    @property
    def name(self) -> str:
        if isinstance(self.content, Document):
            return f"{self.path}: document {self.content.key!r}"
        return f"{self.path}:{self.line}" if self.line else self.path


def list_inputs(patterns: Sequence[str], given_mentions: bool, own_files: Collection[Path]) -> list[Path | CorefError]:
    """Every visible file of a folder counts, except the run's own. Of a brat pair, the one that is needed is taken."""

    def accept(file: Path) -> bool:
        paired = file.suffix in (".txt", ".ann") and all(file.with_suffix(end).exists() for end in (".txt", ".ann"))
        return file.resolve() not in own_files and not (paired and (file.suffix == ".txt") == given_mentions)

    found: list[Path | CorefError] = []
    for pattern in patterns:
        try:
            found += [Path(STDIN)] if pattern == STDIN else find_files(pattern, accept)
        except CorefError as error:
            found.append(error)
    if overwritten := [file for file in found if isinstance(file, Path) and file.resolve() in own_files]:
        raise CorefError(f"{overwritten[0]} is both an input and the output")
    return found


def read_items(files: Iterable[Path | CorefError], format: str | None, language: str) -> Iterator[Item]:
    if format is not None and format not in READERS:
        raise CorefError(f"unknown format {format!r}; choose from {', '.join(READERS)}")
    for file in files:
        if isinstance(file, CorefError):
            yield Item("", file)
            continue
        try:
            if str(file) == STDIN:
                yield from _raw_items(sys.stdin.buffer, "stdin", format or "text")
            elif (name := format or format_of(file) or "text") in ("text", "jsonl"):
                with file.open("rb") as stream:
                    yield from _raw_items(stream, str(file), name)
            else:
                yield from [Item(str(file), document) for document in read_documents(file, name, language)]
        except (CorefError, OSError) as error:
            yield Item(str(file), CorefError(str(error)))


def _raw_items(stream: BinaryIO, path: str, format: str) -> Iterator[Item]:
    limit = f"larger than the limit of {MAX_DOCUMENT_BYTES:,} bytes for one document"
    if format == "text":
        data = stream.read(MAX_DOCUMENT_BYTES + 1)
        yield Item(path, data if len(data) <= MAX_DOCUMENT_BYTES else CorefError(f"{path}: {limit}"))
        return
    if format != "jsonl":
        raise CorefError("standard input can be text or jsonl; give other formats as files")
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
    batch: Batch = []
    size = 0
    for number, item in enumerate(items, 1):
        batch.append((number, item))
        size += item.size
        if size >= _BATCH_BYTES * scale or len(batch) == _BATCH_ITEMS * scale:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
