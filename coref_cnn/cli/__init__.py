"""The `coref-cnn` command. Each subcommand imports what it needs when it runs, so that none pays for another."""

import gc
import os
import sys
from typing import Annotated

import typer

from coref_cnn import __version__
from coref_cnn.cli import calibrate, corpus, resolve, scores, view
from coref_cnn.common.errors import CorefError

GC_THRESHOLD = 100_000  # documents are many small objects without cycles

app = typer.Typer(
    help="Coreference resolution for Indonesian and English. To train: python -m coref_cnn.train --help",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    resolve.resolve,
    view.view,
    scores.score,
    scores.compare,
    scores.errors,
    scores.gather,
    corpus.convert,
    corpus.stats,
    calibrate.calibrate,
):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"coref-cnn {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    gc.set_threshold(GC_THRESHOLD)
    try:
        app()
    except BrokenPipeError:  # as in `coref-cnn resolve ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (CorefError, OSError) as error:
        sys.exit(f"error: {error}")
    except MemoryError:
        sys.exit("error: out of memory; split the input")
