"""Documented shell commands, run in this process."""

import gc
import io
import logging
import math
import re
import runpy
import shlex
import sys
from contextlib import redirect_stderr, redirect_stdout
from statistics import fmean
from typing import NamedTuple
from unittest.mock import patch

import pytest
from helpers import skip_if_offline

from coref_cnn.corpora import load_corpus

SHELLS = ("sh", "bash", "console")
TRAIN, EVALUATE = (("python", "-m", f"coref_cnn.{name}") for name in ("train", "evaluate"))
# Quoted stretches may hold line breaks, and so may a backslash.
_COMMAND = r"""(?:"[^"]*"|'[^']*'|\\\n|[ ]\#.*|[^\n"'])+"""


class Command(NamedTuple):
    words: tuple[str, ...]
    shown: str | None = None  # the output that the page gives

    def __str__(self):
        return shlex.join(self.words)

    def starts(self, *words):
        return self.words[: len(words)] == words

    def plus(self, *words):
        return self._replace(words=(*self.words, *words))


class Done(NamedTuple):
    status: int
    stdout: str
    stderr: str


def commands_of(block):
    def words(text):
        return tuple(shlex.split(text.replace("\\\n", ""), comments=True))

    if block.language == "console":
        found = re.findall(rf"(?m)^\$ ({_COMMAND})\n((?:(?!\$ ).*\n)*)", block.code)
        return [Command(words(text), shown) for text, shown in found]
    return [Command(words(text)) for text in re.findall(_COMMAND, block.code) if words(text)]


def run(command, stdin=""):
    """`coref-cnn` or `python -m`, through the entry point that a shell would reach."""
    module, *arguments = ["coref_cnn", *command.words[1:]] if command.starts("coref-cnn") else command.words[2:]
    given, out, err = (
        io.TextIOWrapper(io.BufferedRandom(io.BytesIO(text.encode())), "utf-8") for text in (stdin, "", "")
    )
    status = None
    with (
        patch.multiple(sys, argv=[module, *arguments], stdin=given),
        patch.dict(vars(logging.getLogger("coref_cnn"))),  # an entry point sets up the process as its own
        patch.object(gc, "set_threshold"),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        try:
            runpy.run_module(module, run_name="__main__")
        except SystemExit as stop:
            status = stop.code
    if isinstance(status, str):
        print(status, file=err)
    for stream in (out, err):
        stream.seek(0)
    return Done(1 if isinstance(status, str) else status or 0, out.read(), err.read())


def succeed(command, where, stdin=""):
    done = run(command, stdin)
    if done.status:
        skip_if_offline(done.stderr)
        pytest.fail(f"{where}: `{command}` failed:\n{done.stderr}", pytrace=False)
    return done


def corpus_limits(job, scored, tokens=None):
    """The overrides that score this many documents of each of the job's corpora, and learn about this many tokens."""
    mix = {f"mix.{name}": data for name, data in getattr(job, "mix", {}).items()}
    for group, data in {"data": job.data, **mix}.items():
        yield f"{group}.max_scored={scored}"
        if tokens and (train := load_corpus(data, job.data.language, training=False).splits.get("train")):
            yield f"{group}.max_documents={math.ceil(tokens / fmean(len(document.tokens) for document in train))}"
