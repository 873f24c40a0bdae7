"""The work on one batch. It is the same function in this process, in a local worker and on a Dask cluster."""

import gc
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from coref_cnn.bulk import records
from coref_cnn.bulk.inputs import Batch, Item
from coref_cnn.common.document import Document
from coref_cnn.common.errors import CorefError
from coref_cnn.common.files import decode
from coref_cnn.entities.reading import types_named
from coref_cnn.formats import WRITERS, jsonl
from coref_cnn.languages import Language
from coref_cnn.languages.mismatch import language_verdict
from coref_cnn.languages.tokenizer import tokenize
from coref_cnn.models.copies import Origin
from coref_cnn.resolving.result import Result, to_dicts
from coref_cnn.tables.columns import WITH_EDITS, Asked, Editing
from coref_cnn.tables.layout import Layout
from coref_cnn.tables.rows import TABLE_FORMATS, Row
from coref_cnn.view.terminal import marked_text

if TYPE_CHECKING:
    from coref_cnn.resolving.resolver import Resolver

OUTPUTS = (*WRITERS, *TABLE_FORMATS, "text", "color")
_Read = tuple[int, Item, Document, records.Fields]
_TORCH_OUT_OF_MEMORY = re.compile("allocate memory|out of memory|not enough memory|bad_alloc|ALLOC_FAILED")


@dataclass(frozen=True)
class Request:
    """All that decides a document's output."""

    model: Origin
    output: str
    given_mentions: bool
    threshold: float | None
    clusterer: str | None
    singletons: bool
    runners_up: int
    one_text: bool  # then its resolved text is written with nothing added
    column: str | None = None
    extras: tuple[str, ...] = ()  # the columns of `WITH_EDITS` that a JSON record carries too
    table: Layout | None = None  # if the output is one
    editing: Editing = Editing()  # noqa: RUF009 (a tuple)

    @property
    def head(self) -> bytes:
        """What the output starts with."""
        return self.table.head if self.table else b""


class Outcome(NamedTuple):
    output: bytes
    failures: list[str]
    languages: tuple[str | None, ...] = ()  # the verdict on each document


@lru_cache(maxsize=1)
def loaded_resolver(model: Origin, device: str) -> "Resolver":
    """The origin's checksum keeps a long-lived worker from using a model that has since been replaced."""
    gc.disable()  # importing torch makes many objects that all stay; collecting them is only a cost
    try:
        from coref_cnn.resolving.resolver import Resolver  # a parent that only hands out batches never imports torch

        return Resolver(model.name, device, model.encoder)
    finally:
        gc.freeze()
        gc.enable()


def resolve_batch(batch: Batch, request: Request, device: str, threads: int | None) -> Outcome:
    """A bad document is named in the outcome. A bad model or option is raised, since every document would fail."""
    try:
        return _resolve_batch(batch, request, device, threads)
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not _TORCH_OUT_OF_MEMORY.search(str(error)):
            raise
    raise MemoryError  # a new one: the first's traceback holds all that was allocated


def _resolve_batch(batch: Batch, request: Request, device: str, threads: int | None) -> Outcome:
    if threads:
        import torch

        torch.set_num_threads(threads)
    resolver = loaded_resolver(request.model, device)
    if request.editing.types and (linker := resolver.model.linker):
        types_named(request.editing.types, "types" in linker.tasks)
    readable: list[_Read] = []
    failures = []
    for number, item in batch:
        try:
            readable.append((number, item, *_read(item, resolver.language, request)))
        except CorefError as error:
            failures.append(str(error))
    documents = [document for _, _, document, _ in readable]
    results = list(
        resolver.resolve_many(
            documents,
            given_mentions=request.given_mentions,
            threshold=request.threshold,
            clusterer=request.clusterer,
            singletons=request.singletons,
            check_language=False,  # the parent warns once for all workers
        )
    )
    parts = _rendered(readable, results, request, failures)
    languages = [language_verdict(document, resolver.language, request.model.name) for document in documents]
    return Outcome("".join(parts).encode(errors="replace"), failures, tuple(languages))


def _read(item: Item, language: Language, request: Request) -> tuple[Document, records.Fields]:
    content = item.content
    fields: records.Fields = {}
    if isinstance(content, CorefError):
        raise content
    if isinstance(content, Document):
        document = content
    elif isinstance(content, Row):
        try:
            document, fields = records.from_row(content, language)
        except CorefError as error:
            raise CorefError(f"{item.name}: {error}") from None
    elif item.line:
        line = decode(content, item.path, item.line)
        with jsonl.errors_at(Path(item.path), item.line):
            document, fields = records.from_line(line, language, item.path, item.record, request.column)
    else:
        text = decode(content, item.path)
        try:
            document = tokenize(text, language, item.path)
        except CorefError as error:
            raise CorefError(f"{item.name}: {error}") from None
    if request.given_mentions and document.clusters is None:
        raise CorefError(f"{item.name}: --given-mentions, but this document gives none")
    return document, fields


def _rendered(batch: Sequence[_Read], results: Sequence[Result], request: Request, failures: list[str]) -> list[str]:
    try:
        if request.table or request.output == "jsonl":
            return _as_records(batch, results, request)
        return [_as_text(result, number, request) for (number, *_), result in zip(batch, results, strict=True)]
    except CorefError as error:
        if len(batch) == 1:
            failures.append(f"{batch[0][1].name}: {error}")
            return []
    alone = zip(batch, results, strict=True)
    return [part for read, result in alone for part in _rendered([read], [result], request, failures)]


def _as_records(batch: Sequence[_Read], results: Sequence[Result], request: Request) -> list[str]:
    """Each step is taken for the whole batch before the next, which keeps its code in the processor's caches."""
    asked = [Asked(result, request.editing) for result in results]
    for one in asked:
        one.reading.entities  # noqa: B018
    if table := request.table:
        for one in () if table.mention_rows else asked:
            one.reading.pronoun_judgement  # noqa: B018
        return [
            table.rows(result, added, item.content if isinstance(item.content, Row) else None, fields)
            for (_, item, _, fields), result, added in zip(batch, results, table.added_cells(asked), strict=True)
        ]
    for one in asked:
        one.reading.judgement  # noqa: B018
    written = to_dicts(results, request.runners_up)
    for name in request.extras:
        for record, value in zip(written, map(WITH_EDITS[name].value, asked), strict=True):
            record[name] = value
    return [records.to_line(record, fields) for record, (_, _, _, fields) in zip(written, batch, strict=True)]


def _as_text(result: Result, number: int, request: Request) -> str:
    if request.output in WRITERS:
        return WRITERS[request.output](result.document, number)
    if request.output == "color":
        return marked_text(result, colour=True).rstrip("\n") + "\n"
    text = result.resolved_text(**request.editing._asdict())
    return text if request.one_text or text.endswith("\n") else text + "\n"
