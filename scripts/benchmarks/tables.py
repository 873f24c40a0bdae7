"""What tables cost beside resolving their rows."""

import gc
import pickle
from collections.abc import Callable
from itertools import chain, cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any
from unittest.mock import patch

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.measuring import Rows, texts
from coref_cnn import Result
from coref_cnn.bulk import records
from coref_cnn.cli import GC_THRESHOLD, app
from coref_cnn.resolving import result
from coref_cnn.resolving.resolver import Resolver
from coref_cnn.tables import delimited

ROWS = 100_000
_WORDS_IN_ROW = 40
_RUNS = (
    ("csv", "csv", ()),
    ("csv", "csv", ("--mention-rows",)),
    ("parquet", "parquet", ()),
    ("csv", "jsonl", ()),
)


def _write_tables(folder: Path, language: str, count: int) -> None:
    words = cycle(" ".join(texts(language)).split())
    columns = {
        "id": [f"{number:07}" for number in range(count)],
        "date": ["2024-05-17"] * count,
        "text": [" ".join(islice(words, _WORDS_IN_ROW)) for _ in range(count)],
        "url": [f"https://example.com/articles/{number}" for number in range(count)],
    }
    pq.write_table(pa.table(columns), folder / "in.parquet")
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    (folder / "in.csv").write_text(delimited.write(rows, ",", "\n"), "utf-8")


class _Replay:
    """The first command tokenizes and resolves the rows. Later ones get copies of those results."""

    def __init__(self) -> None:
        self.batches: list[bytes] = []
        self.held: list[Any] = []
        self.seconds = {"resolving": 0.0, "replaying": 0.0, "links": 0.0}

    def _timed(self, account: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            start = process_time()
            value = function(*arguments, **options)
            self.seconds[account] += process_time() - start
            return value

        return call

    def _load(self, batch: bytes) -> list[Result]:
        """The copies share no words or arrays, as real results do, so freeing those is a cost of replaying too."""
        results: list[Result] = pickle.loads(batch)
        self.held = [(own.document, own.details, own.evidence) for own in results]
        return results

    def _stand_ins(self) -> tuple[Callable[..., Any], Callable[..., Any]]:
        """For `tokenize` and `resolve_many`."""
        if self.batches:
            waiting: list[Result] = []
            stored = chain.from_iterable(map(self._timed("replaying", self._load), self.batches))

            def next_document(*_: Any) -> Any:
                waiting.append(next(stored))
                return waiting[-1].document

            return next_document, lambda *_, **options: [waiting.pop(0) for _ in range(len(waiting))]
        lazily, store = Resolver.resolve_many, self._timed("replaying", pickle.dumps)
        at_once = self._timed("resolving", lambda *arguments, **options: list(lazily(*arguments, **options)))

        def resolve(*arguments: Any, **options: Any) -> Any:
            self.batches.append(store(results := at_once(*arguments, **options)))
            return results

        return self._timed("resolving", records.tokenize), resolve

    def shares(self, arguments: list[str]) -> tuple[float, float]:
        """The command's other CPU time, and that of JSON's `links` alone, over that of tokenizing and resolving."""
        tokenize, resolve = self._stand_ins()
        self.seconds["links"] = 0.0
        with (
            patch.object(Resolver, "resolve_many", resolve),
            patch.object(records, "tokenize", tokenize),
            patch.object(result, "_written_links", self._timed("links", result._written_links)),
        ):
            start, thresholds = self._own_time(), gc.get_threshold()
            gc.set_threshold(GC_THRESHOLD)
            app(arguments, standalone_mode=False)
            gc.set_threshold(*thresholds)
        resolving = self.seconds["resolving"]
        return (self._own_time() - start) / resolving, self.seconds["links"] / resolving

    def _own_time(self) -> float:
        return process_time() - self.seconds["resolving"] - self.seconds["replaying"]


def tables(language: str = "id", count: int = ROWS) -> Rows:
    """`id` by default: it finds more names in a row than `en`, so its shares are the larger."""
    command, replay = ("resolve", "--model", language, "--device", "cpu"), _Replay()
    with TemporaryDirectory() as name:
        folder = Path(name)
        _write_tables(folder, language, count)
        app([*command, "--text", "", "-o", str(folder / "loaded.jsonl")], standalone_mode=False)
        for source, target, options in _RUNS:
            files = (str(folder / f"in.{source}"), "--column", "text", "-o", str(folder / f"out.{target}"))
            share, links = replay.shares([*command, *files, *options])
            yield (
                " ".join([f"{language}: {count:,} rows of {_WORDS_IN_ROW} words, {source} to {target}", *options]),
                f"resolving {count / replay.seconds['resolving']:,.0f} rows/s, all else {share:.1%} of that"
                + f", or {share - links:.1%} without the links" * bool(links),
            )
