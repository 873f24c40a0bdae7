"""Running batches on workers, with a bounded number in flight and their outcomes in input order."""

import gc
import multiprocessing
import multiprocessing.connection
import os
import signal
import threading
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import TypeVar

from coref_cnn.bulk.inputs import Batch
from coref_cnn.bulk.work import Outcome, loaded_resolver
from coref_cnn.common.errors import CorefError, require_extra

Work = Callable[[Batch], Outcome]
_Given = TypeVar("_Given")
_Made = TypeVar("_Made")
_IN_FLIGHT = 3  # batches for each worker
_LARGE_BYTES = 2**18


def _follow_parent(lifeline: Connection) -> None:
    """Leave Ctrl-C to the parent, and exit as soon as it closes its end of the pipe or is killed."""

    def wait() -> None:
        multiprocessing.connection.wait([lifeline])
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()


def _uncollected(work: Callable[[_Given], _Made], batch: _Given) -> _Made:
    """Collect garbage between batches only: within a book, the collector would walk millions of live objects."""
    thresholds = gc.get_threshold()
    gc.set_threshold(0)
    try:
        return work(batch)
    finally:
        gc.set_threshold(*thresholds)


class LocalWorkers:
    lost: type[Exception] = BrokenProcessPool

    def __init__(self, count: int) -> None:
        self.count = count
        self.executor: Executor | None = None

    def submit(self, work: Callable[[_Given], _Made], batch: _Given) -> Future[_Made]:
        if self.executor:
            with suppress(BrokenProcessPool):
                return self.executor.submit(_uncollected, work, batch)
            self.close()
        theirs, self.lifeline = multiprocessing.Pipe(duplex=False)
        self.executor = ProcessPoolExecutor(self.count, multiprocessing.get_context("spawn"), _follow_parent, (theirs,))
        return self.executor.submit(_uncollected, work, batch)

    def close(self) -> None:
        if self.executor:
            self.lifeline.close()
            self.executor.shutdown(cancel_futures=True)


class OneWorker(LocalWorkers):
    """This process, until a document is so large that the system might kill it for memory; from then on, another."""

    def __init__(self) -> None:
        super().__init__(1)
        self.apart = False

    def submit(self, work: Work, batch: Batch) -> Future[Outcome]:  # type: ignore[override]
        if self.apart or any(item.size > _LARGE_BYTES for _, item in batch):
            self.apart = True
            loaded_resolver.cache_clear()
            return super().submit(work, batch)
        done: Future[Outcome] = Future()
        try:
            done.set_result(_uncollected(work, batch))
        except MemoryError as error:
            done.set_exception(error)
        return done


class DaskWorkers:
    """Dask itself moves a lost worker's batch to another, and gives up on one that keeps killing them."""

    def __init__(self, address: str) -> None:
        require_extra("distributed", "dask")
        from distributed import Client, KilledWorker

        try:
            self.client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise CorefError(f"cannot reach the Dask scheduler at {address}: {error}") from None
        self.lost: type[Exception] = KilledWorker

    @property
    def count(self) -> int:
        return max(sum(self.client.nthreads().values()), 1)

    def submit(self, work: Callable[[_Given], _Made], batch: _Given) -> Future[_Made]:
        return self.client.submit(partial(work, batch), pure=False, key=f"coref-cnn-{uuid.uuid4().hex}")

    def close(self) -> None:
        self.client.close()


Workers = LocalWorkers | DaskWorkers


def run_batches(work: Work, batches: Iterable[Batch], workers: Workers) -> Iterator[tuple[Batch, Outcome]]:
    pending: deque[tuple[Batch, Future[Outcome]]] = deque()

    def oldest() -> tuple[Batch, Outcome]:
        batch, future = pending.popleft()
        try:
            return batch, future.result()
        except (workers.lost, MemoryError):
            for _, other in pending:  # wait for them, so that what fails from here on is this batch's doing
                with suppress(Exception):
                    other.result()
            return batch, _retry(work, batch, workers)

    with closing(workers):
        for batch in batches:
            pending.append((batch, workers.submit(work, batch)))
            while pending and (len(pending) >= _IN_FLIGHT * workers.count or pending[0][1].done()):
                yield oldest()
        while pending:
            yield oldest()


def _retry(work: Work, batch: Batch, workers: Workers) -> Outcome:
    """After a worker is lost or out of memory. Should it happen again, halve the batch to find the document."""
    try:
        return workers.submit(work, batch).result()
    except MemoryError:
        cause = "there is not enough memory for it"
    except workers.lost:
        cause = "its worker died; it may need more memory"
    if not batch:
        raise CorefError("the workers fail before they take any document; is there enough memory for the model?")
    if len(batch) == 1:
        _retry(work, [], workers)
        return Outcome(b"", [f"{batch[0][1].name}: {cause}"])
    first, second = (_retry(work, half, workers) for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :]))
    return Outcome(first.output + second.output, first.failures + second.failures, first.languages + second.languages)
