"""What tables cost beside resolving their rows."""

import gc
from collections.abc import Iterable
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any
from unittest.mock import patch

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.measuring import Rows, texts
from coref_cnn.bulk import records
from coref_cnn.cli import GC_THRESHOLD, app
from coref_cnn.resolving.resolver import Resolver
from coref_cnn.tables import delimited

ROWS = 100_000
_WORDS_IN_ROW = 40
_RUNS = (
    ("csv", "jsonl", ()),
    ("csv", "csv", ()),
    ("csv", "csv", ("--mention-rows",)),
    ("parquet", "parquet", ()),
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


def _share(arguments: Iterable[str]) -> tuple[float, float]:
    """CPU seconds of tokenizing and resolving within one command, and all its other time as a share of that."""
    resolving = 0.0

    def timed(function: Any) -> Any:
        def call(*arguments: Any, **options: Any) -> Any:
            nonlocal resolving
            start = process_time()
            value = function(*arguments, **options)
            resolving += process_time() - start
            return value

        return call

    lazily = Resolver.resolve_many
    at_once = timed(lambda *arguments, **options: list(lazily(*arguments, **options)))
    with patch.object(Resolver, "resolve_many", at_once), patch.object(records, "tokenize", timed(records.tokenize)):
        start, thresholds = process_time(), gc.get_threshold()
        gc.set_threshold(GC_THRESHOLD)
        app(list(arguments), standalone_mode=False)
        gc.set_threshold(*thresholds)
        return resolving, (process_time() - start) / resolving - 1


def tables(count: int = ROWS) -> Rows:
    for language in ("id", "en"):
        command = ("resolve", "--model", language, "--device", "cpu")
        with TemporaryDirectory() as name:
            folder = Path(name)
            _write_tables(folder, language, count)
            app([*command, "--text", "", "-o", str(folder / "loaded.jsonl")], standalone_mode=False)
            for source, target, options in _RUNS:
                files = (str(folder / f"in.{source}"), "--column", "text", "-o", str(folder / f"out.{target}"))
                resolving, share = _share([*command, *files, *options])
                yield (
                    " ".join([f"{language}: {count:,} rows of {_WORDS_IN_ROW} words, {source} to {target}", *options]),
                    f"resolving {count / resolving:,.0f} rows/s, all else {share:.0%} of that",
                )
