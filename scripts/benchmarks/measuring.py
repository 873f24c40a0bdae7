"""Clocks, and the texts to time."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from time import perf_counter

from coref_cnn.corpora import NAMED
from coref_cnn.languages.alignment import as_typed

Rows = Iterator[tuple[str, str]]
CLI = ("-m", "coref_cnn")

# A child's peak memory starts from its parent's, so a small process launches the one that is measured.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run([sys.executable, *sys.argv[1:]], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def seconds(action: Callable[[], object], repeats: int = 1) -> float:
    """The best of several runs."""
    times = []
    for _ in range(repeats):
        start = perf_counter()
        action()
        times.append(perf_counter() - start)
    return min(times)


def process(*arguments: str | Path, repeats: int = 1) -> tuple[float, float]:
    """Seconds and peak megabytes of a whole Python process, the best of several runs."""
    runs = []
    for _ in range(repeats):
        done = subprocess.run(
            [sys.executable, "-c", _LAUNCHER, *map(str, arguments)], capture_output=True, text=True, check=False
        )
        if done.returncode:
            raise RuntimeError(done.stderr)
        elapsed, peak = map(float, done.stdout.split())
        runs.append((elapsed, peak / (2**20 if sys.platform == "darwin" else 2**10)))
    return min(runs)


@cache
def texts(language: str, split: str = "test") -> list[str]:
    """COIN or GUM as raw text. No model was trained or tuned on the test splits."""
    return [as_typed(document) for document in NAMED["coin" if language == "id" else "gum"]()[split]]


def long_text(language: str, words: int) -> str:
    """The test texts over and over, with other names each time round, so that the vocabulary keeps growing."""
    once = "\n\n".join(texts(language)).split(" ")
    rounds = [
        word[0] + "aeiou"[turn % 5] + "klmnprst"[turn // 5 % 8] + word[1:]
        if turn and word.istitle() and len(word) > 5
        else word
        for turn in range(words // len(once) + 1)
        for word in once
    ]
    return " ".join(rounds[:words])
