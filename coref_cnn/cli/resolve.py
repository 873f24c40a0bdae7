"""`resolve`."""

import sys
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from coref_cnn.cli.options import Output, check_output
from coref_cnn.common.errors import CorefError
from coref_cnn.common.files import is_stream, read_json, without_gz
from coref_cnn.formats import READERS, WRITERS, format_named_by
from coref_cnn.models.copies import Origin
from coref_cnn.models.folder import MANIFEST, find_model
from coref_cnn.resolving.result import DEFAULT_RUNNERS_UP
from coref_cnn.tables.rows import TABLE_FORMATS, TableOptions, table_named_by

_GPU_BATCH_SCALE = 16


def resolve(
    model: Annotated[str, Option(help="id, en, id-large, en-large or a model folder.")],
    inputs: Annotated[
        list[str] | None, Argument(metavar="[IN]...", help="Files, folders or globs; - or nothing for standard input.")
    ] = None,
    text: Annotated[str | None, Option(help="Resolve this text instead.")] = None,
    output: Output = None,
    from_format: Annotated[
        str | None,
        Option(
            "--from", help=f"The input's format, if its name does not tell: {', '.join([*READERS, *TABLE_FORMATS])}."
        ),
    ] = None,
    to: Annotated[
        str | None,
        Option(help="jsonl (the default), csv, tsv, parquet, conll, conllu, text (pronouns replaced) or color."),
    ] = None,
    column: Annotated[
        str | None, Option(metavar="NAME", help="The column of a table, or JSON Lines field, that holds the text.")
    ] = None,
    separator: Annotated[str | None, Option(help="Between a table's cells; default: as its header shows.")] = None,
    no_quotes: Annotated[bool, Option("--no-quotes", help="Quote marks in the table are ordinary characters.")] = False,
    mention_rows: Annotated[
        bool, Option("--mention-rows", help="Write a table with a row for each mention, not for each text.")
    ] = False,
    resolved_text: Annotated[
        bool, Option("--resolved-text", help="Add the text with pronouns replaced to each JSON record.")
    ] = False,
    edits: Annotated[bool, Option("--edits", help="Add the replacements to each JSON record or table row.")] = False,
    min_probability: Annotated[
        float | None, Option(min=0, max=1, help="Replace only what is so likely to be right; default: the model's.")
    ] = None,
    types: Annotated[
        str | None, Option(help="Replace only for these, with commas: person, organisation, place, other.")
    ] = None,
    brackets: Annotated[bool, Option("--brackets", help="Keep each pronoun, and add the name in brackets.")] = False,
    given_mentions: Annotated[bool, Option("--given-mentions", help="Link the input's own mentions.")] = False,
    threshold: Annotated[
        float | None, Option(min=0, max=1, help="The least link probability; default: the model's.")
    ] = None,
    clusterer: Annotated[str | None, Option(help="best_first, supp_bf and so on; default: the model's.")] = None,
    singletons: Annotated[bool, Option("--singletons", help="Also write mentions that are in no chain.")] = False,
    runners_up: Annotated[int, Option(min=0, help="Other antecedents to list with each link.")] = DEFAULT_RUNNERS_UP,
    workers: Annotated[int, Option(min=1, max=256, help="Processes on this machine.")] = 1,
    threads: Annotated[
        int | None, Option(min=1, max=256, help="For each worker; default: 1 if there are several.")
    ] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    device: Annotated[str, Option(help="auto, cpu, cuda or cuda:N.")] = "auto",
    encoder: Annotated[
        Path | None, Option(help="A folder with a large model's encoder, instead of downloading it.")
    ] = None,
) -> None:
    """Find the entities of texts. A bad document is named and skipped; with -o, a killed run resumes."""
    from coref_cnn.bulk.inputs import STDIN, Item, files_opened, list_inputs, read_items
    from coref_cnn.bulk.journal import working_files
    from coref_cnn.bulk.run import resolve_all
    from coref_cnn.bulk.table_inputs import TableInputs
    from coref_cnn.bulk.work import Request, resolve_batch
    from coref_cnn.bulk.workers import DaskWorkers, LocalWorkers, OneWorker, Workers
    from coref_cnn.tables.columns import Editing
    from coref_cnn.tables.layout import OF_OTHER_INPUT, Layout

    to = _output_format(to, output, mention_rows)
    extras = ("resolved_text",) * resolved_text + ("edits",) * edits
    editing = Editing(min_probability, None if types is None else tuple(map(str.strip, types.split(","))), brackets)
    _require_a_place(extras, editing != Editing(), "a table of mentions" if mention_rows else to)
    if column is not None and (text is not None or given_mentions):
        raise CorefError("--column takes raw text from a table, so it goes with neither --text nor --given-mentions")
    tables = TableInputs(
        _table_options(column, separator, no_quotes), to if to in TABLE_FORMATS else None, inputs or ()
    )
    if text is not None and inputs:
        raise CorefError("give either --text or files, not both")
    folder = find_model(model)
    files = list_inputs(inputs or [STDIN], given_mentions, working_files(output))
    check_output(output, [], others=chain(folder.iterdir(), files_opened(files, from_format) if text is None else ()))
    if text is None:
        items = read_items(files, from_format, str(read_json(folder / MANIFEST).get("language")), tables)
    else:
        items = iter([Item("text", text.encode(errors="surrogateescape"))])
    table = None
    if to in TABLE_FORMATS:  # its columns are those of the first input that can be read
        started = []
        while not tables.first and (item := next(items, None)):
            started.append(item)
        items, table = chain(started, items), Layout(to, tables.first or OF_OTHER_INPUT, mention_rows, edits)
    one_text = (
        column is None
        and len(files) == 1
        and isinstance(files[0], Path)
        and (from_format or format_named_by(files[0])) in (None, "text")
    )
    request = Request(
        Origin.of(model, encoder),
        to,
        given_mentions,
        threshold,
        clusterer,
        singletons,
        runners_up,
        one_text and (output is not None or not sys.stdout.isatty()),
        column,
        extras,
        table,
        editing,
    )
    pool: Workers = DaskWorkers(scheduler) if scheduler else LocalWorkers(workers) if workers > 1 else OneWorker()
    threads = threads or (None if isinstance(pool, OneWorker) else 1)
    work = partial(resolve_batch, request=request, device=device, threads=threads)
    total, failed = resolve_all(
        items, request, work, pool, output, _GPU_BATCH_SCALE if device.startswith("cuda") else 1
    )
    if failed:
        print(f"{failed} of {total} documents failed", file=sys.stderr)
        raise Exit(1)


def _output_format(to: str | None, output: Path | None, mention_rows: bool) -> str:
    from coref_cnn.bulk.work import OUTPUTS

    named = output and (table_named_by(output) or format_named_by(output))
    to = to or (str(named) if named in (*WRITERS, *TABLE_FORMATS) else "csv" if mention_rows else "jsonl")
    if to not in OUTPUTS:
        raise CorefError(f"cannot write {to!r}; choose from {', '.join(OUTPUTS)}")
    if mention_rows and to not in TABLE_FORMATS:
        raise CorefError(f"--mention-rows writes a table, not {to}; choose from {', '.join(TABLE_FORMATS)}")
    if to == "parquet" and (output is None or is_stream(output) or output != without_gz(output)):
        raise CorefError("Parquet is written to a file, and is compressed already: give -o NAME.parquet")
    return to


def _require_a_place(extras: tuple[str, ...], changes_edits: bool, to: str) -> None:
    """An option that would change nothing in this output is refused."""
    for extra in extras:
        if to not in ("jsonl", *TABLE_FORMATS) and (extra, to) != ("resolved_text", "text"):
            raise CorefError(f"--{extra.replace('_', '-')} has no place in {to}")
    if changes_edits and not extras and to not in ("text", *TABLE_FORMATS):
        raise CorefError(
            "--min-probability, --types and --brackets change the resolved text and the edits: "
            "add --to text, --resolved-text or --edits"
        )


def _table_options(column: str | None, separator: str | None, no_quotes: bool) -> TableOptions:
    if column is None and (separator is not None or no_quotes):
        raise CorefError("--separator and --no-quotes are for tables; name the text with --column")
    separator = "\t" if separator in ("tab", r"\t") else separator
    if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
        raise CorefError(f"--separator must be one character other than a quote mark, or 'tab'; not {separator!r}")
    return TableOptions(column, separator, not no_quotes)
