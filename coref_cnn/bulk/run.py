"""A whole `coref-cnn resolve` run."""

import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

from tqdm import tqdm

from coref_cnn.bulk.inputs import Batch, Item, in_batches
from coref_cnn.bulk.journal import JournalledOutput
from coref_cnn.bulk.work import Request
from coref_cnn.bulk.workers import OneWorker, Work, Workers, run_batches
from coref_cnn.common.files import is_stream, open_stream, packed_for
from coref_cnn.languages.mismatch import LanguageWatch


def resolve_all(
    items: Iterable[Item], request: Request, work: Work, workers: Workers, target: Path | None, batch_scale: int
) -> tuple[int, int]:
    """Returns how many documents there were, and how many of them failed. Each failure is named as it happens."""
    total = failed = 0
    with ExitStack() as stack:
        progress = stack.enter_context(tqdm(unit=" documents", file=sys.stderr, disable=None, delay=2, leave=False))
        watch = LanguageWatch(lambda warning: progress.write(f"warning: {warning}", file=sys.stderr))
        stack.callback(watch.finish)

        def account(batch: Batch, failures: list[str], languages: Sequence[str | None] = ()) -> None:
            nonlocal total, failed
            for verdict in languages:
                watch.add(verdict)
            total, failed = total + len(batch), failed + len(failures)
            progress.update(len(batch))
            for failure in failures:
                progress.write(f"error: {failure}", file=sys.stderr)

        batches = in_batches(items, batch_scale)
        if target is None or is_stream(target):
            stream = stack.enter_context(open_stream(target)) if target else sys.stdout.buffer
            head = request.head

            def write(data: bytes) -> None:
                stream.write(packed_for(target, data) if target else data)
                stream.flush()

            for batch, outcome in run_batches(work, batches, workers):
                account(batch, outcome.failures, outcome.languages)
                if request.one_text:  # it may not end its line
                    watch.finish()
                if outcome.output:
                    write(head + outcome.output)
                    head = b""
            if head and (failed < total or not total):
                write(head)
            return total, failed
        output = JournalledOutput(target, request)
        stack.enter_context(output.claimed())
        if isinstance(workers, OneWorker) and output.journal.exists():  # a document may be what killed the last run
            workers.apart = True
        remaining = output.resume(batches, account)
        if total:
            progress.write(f"resuming after {total} documents", file=sys.stderr)
        for batch, outcome in run_batches(work, remaining, workers):
            output.write(batch, outcome)
            account(batch, outcome.failures, outcome.languages)
        if failed < total or not total:  # a run with no result at all leaves an earlier output alone
            output.finish()
    return total, failed
