"""An output file that survives a kill: it grows as OUT.partial, and OUT.journal says what is safely in it."""

from collections.abc import Callable, Iterable, Iterator
from hashlib import sha256
from itertools import chain
from pathlib import Path

import msgspec

from coref_cnn.bulk.inputs import Batch
from coref_cnn.bulk.work import Outcome, Request
from coref_cnn.errors import CorefError


class _Entry(msgspec.Struct):
    digest: str  # of the request and the batch's input
    end: int  # of its output in the partial file
    failures: list[str]


def own_files(target: Path) -> list[Path]:
    target = target.resolve()
    return [target, *(target.with_name(target.name + end) for end in (".partial", ".journal"))]


class JournalledOutput:
    def __init__(self, target: Path, request: Request) -> None:
        if target.is_dir():
            raise CorefError(f"{target} is a folder; give the name of a file")
        self.target, self.partial, self.journal = own_files(target)
        self.request = request
        self.target.parent.mkdir(parents=True, exist_ok=True)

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
            with path.open("ab") as file:
                file.truncate(length)
        return chain(unfinished, batches)

    def write(self, batch: Batch, outcome: Outcome) -> None:
        with self.partial.open("ab") as file:
            file.write(outcome.output)
            entry = _Entry(self._digest(batch), file.tell(), outcome.failures)
        with self.journal.open("ab") as file:
            file.write(msgspec.json.encode(entry) + b"\n")

    def finish(self) -> None:
        self.partial.replace(self.target)
        self.journal.unlink()

    def discard_if_empty(self) -> None:
        if self.partial.exists() and not self.partial.stat().st_size:
            self.partial.unlink()
            self.journal.unlink(missing_ok=True)

    def _digest(self, batch: Batch) -> str:
        digest = sha256(repr(self.request).encode())
        for number, item in batch:
            source = getattr(item.content, "source", None)
            digest.update(repr((number, item, source)).encode(errors="replace"))
        return digest.hexdigest()[:32]
