"""What the two papers' scripts share: running jobs on several processes, and never twice."""

import argparse
import multiprocessing
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from tqdm import tqdm

from coref_cnn.common.errors import CorefError
from coref_cnn.common.files import read_json, write_json
from coref_cnn.config.launch import compose
from coref_cnn.config.settings import TrainJob, flat_settings

_RESULTS = "results.json"


@dataclass(frozen=True)
class Run:
    """`measure` trains the job that the overrides describe, and returns its figures, which the folder keeps."""

    folder: Path
    overrides: Sequence[str]
    measure: Callable[[TrainJob], dict[str, Any]]

    def execute(self) -> None:
        own = [f"output_dir={self.folder}", "skip_finished=true", "threads=1"]
        job, file = compose([*self.overrides, *own], TrainJob, shared=True), self.folder / _RESULTS
        if not file.exists():
            write_json(file, self.measure(job) | {"settings": flat_settings(job)})
        elif read_json(file)["settings"] != flat_settings(job):
            raise CorefError(f"{self.folder} holds a run with other settings; choose another --output")

    @cached_property
    def results(self) -> dict[str, Any]:
        return read_json(self.folder / _RESULTS)


def execute_all(stages: Sequence[Sequence[Run]], workers: int) -> None:
    """A run may use the models of earlier stages."""
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        for _ in tqdm((done for runs in stages for done in pool.map(Run.execute, runs)), total=sum(map(len, stages))):
            pass


def parser(description: str | None, output: str) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--output", type=Path, default=Path("outputs") / output, help="finished runs here are kept")
    options.add_argument("--seeds", type=int, default=3)
    options.add_argument("--workers", type=int, default=2)
    options.add_argument("overrides", nargs="*", help="Hydra overrides for every run, such as training.epochs=2")
    return options


def main(tables: Callable[[argparse.Namespace], str], options: argparse.ArgumentParser) -> None:
    arguments = options.parse_args()
    try:
        text = tables(arguments)
    except CorefError as error:
        sys.exit(f"error: {error}")
    (arguments.output / "tables.md").write_text(text, "utf-8")
    print(text)
