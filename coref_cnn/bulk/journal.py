"""An output file that survives a kill: it grows as OUT.partial, and OUT.journal says what is safely in it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from itertools import chain
from pathlib import Path

import msgspec

from coref_cnn.bulk.inputs import Batch
from coref_cnn.bulk.work import Outcome, Request
from coref_cnn.common.errors import CorefError
from coref_cnn.common.files import LOCK_SUFFIX, atomic, exclusive, inherit_access, is_stream, packed_for
from coref_cnn.common.paths import STDOUT, is_empty_file
from coref_cnn.tables.rows import Row


class _Entry(msgspec.Struct):
    digest: str  # of the request and the batch's input
    end: int  # of its output in the partial file
    failures: list[str]


_ENTRY_START = b'{"digest":'
_packed = msgspec.msgpack.Encoder(enc_hook=repr).encode


def working_files(target: Path | None) -> list[Path]:
    """The partial output, its journal and its lock; or else the new file that the shell has made for the output."""
    if target is None or is_stream(target):
        stream = target or STDOUT
        return [stream.resolve()] if is_empty_file(stream) else []
    target = target.resolve()
    names = (f"{target.name}.partial", f"{target.name}.journal", f".{target.name}{LOCK_SUFFIX}")
    return [target.with_name(name) for name in names]


class JournalledOutput:
    def __init__(self, target: Path, request: Request) -> None:
        self.name, self.target = target, target.resolve()
        self.partial, self.journal, self.lock = working_files(target)
        self.request = request

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other runs out. Working files with nothing in them are not left behind."""
        self.target.parent.mkdir(parents=True, exist_ok=True)
        with exclusive(self.lock, self.name):
            self._require_own_files()
            try:
                yield
            finally:
                if is_empty_file(self.partial):
                    self.partial.unlink()
                    self.journal.unlink(missing_ok=True)

    def _require_own_files(self) -> None:
        """The journal is made first and removed last, so a partial file without one is somebody else's."""
        foreign = self.partial
        if self.journal.exists():
            with self.journal.open("rb") as file:
                if _ENTRY_START.startswith(file.read(len(_ENTRY_START))):
                    return
            foreign = self.journal
        if foreign.exists():
            raise CorefError(
                f"{foreign} is in the way, and is not from an earlier run; move it, or choose another name"
            )

    def resume(self, batches: Iterator[Batch], skipped: Callable[[Batch, list[str]], None]) -> Iterable[Batch]:
        """Pass over the batches that an earlier run finished with the same input and options; return the rest."""
        size = self.partial.stat().st_size if self.partial.exists() else 0
        end = journal_end = 0
        unfinished: list[Batch] = []
        for line in self.journal.read_bytes().splitlines(keepends=True) if self.journal.exists() else ():
            try:
                entry = msgspec.json.decode(line, type=_Entry)
            except msgspec.DecodeError:
                break
            if not line.endswith(b"\n") or entry.end > size or (batch := next(batches, None)) is None:
                break
            if entry.digest != self._digest(batch):
                unfinished.append(batch)
                break
            skipped(batch, entry.failures)
            end, journal_end = entry.end, journal_end + len(line)
        for path, length in ((self.journal, journal_end), (self.partial, end)):
            path.touch(0o600 if self.target.exists() else 0o666)  # the output that it will replace may be private
            with path.open("ab") as file:
                file.truncate(length)
        return chain(unfinished, batches)

    def write(self, batch: Batch, outcome: Outcome) -> None:
        with self.partial.open("ab") as file:
            head = b"" if file.tell() else self.request.head
            file.write(outcome.output and packed_for(self.name, head + outcome.output))
            entry = _Entry(self._digest(batch), file.tell(), outcome.failures)
        with self.journal.open("ab") as file:
            file.write(msgspec.json.encode(entry) + b"\n")

    def finish(self) -> None:
        if (table := self.request.table) and table.format == "parquet":  # such a file cannot grow piece by piece
            from coref_cnn.tables import parquet

            with atomic(self.target) as draft:
                parquet.write(table, self.partial, draft)
            self.partial.unlink()
        else:
            if is_empty_file(self.partial):
                self.partial.write_bytes(packed_for(self.name, self.request.head))
            inherit_access(self.partial, self.target)
            self.partial.replace(self.target)
        self.journal.unlink()

    def _digest(self, batch: Batch) -> str:
        digest = sha256(repr(self.request).encode())
        header = None
        for number, item in batch:
            if isinstance(row := item.content, Row):  # `repr` is slow
                if header is not row.header:
                    digest.update(repr(header := row.header).encode(errors="replace"))
                digest.update(_packed((number, row.number, row.line, row.cells)))
                continue
            source = getattr(item.content, "source", None)
            digest.update(repr((number, item, source)).encode(errors="replace"))
        return digest.hexdigest()[:32]
