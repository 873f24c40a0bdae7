"""The `coref-cnn` command. Each subcommand imports what it needs when it runs, so that none pays for another."""

import gc
import os
import sys

import typer

from coref_cnn.cli import corpus, resolve, scores, view
from coref_cnn.errors import CorefError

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
):
    app.command()(command)


def main() -> None:
    gc.set_threshold(100_000)  # documents are many small objects without cycles
    try:
        app()
    except BrokenPipeError:  # as in `coref-cnn resolve ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (CorefError, OSError) as error:
        sys.exit(f"error: {error}")
