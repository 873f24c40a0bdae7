"""Running batches on workers, with a bounded number in flight and their outcomes in input order."""

import multiprocessing
import os
import signal
import threading
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from functools import partial

from coref_cnn.bulk.inputs import Batch
from coref_cnn.bulk.work import Outcome
from coref_cnn.errors import CorefError, require_extra

Work = Callable[[Batch], Outcome]
_IN_FLIGHT = 3  # batches for each worker


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and exit if it is killed."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()


class LocalWorkers:
    lost: type[Exception] = BrokenProcessPool

    def __init__(self, count: int) -> None:
        self.count = count
        self.executor = self._start()

    def _start(self) -> Executor:
        return ProcessPoolExecutor(self.count, multiprocessing.get_context("spawn"), _follow_parent)

    def submit(self, work: Work, batch: Batch) -> Future[Outcome]:
        try:
            return self.executor.submit(work, batch)
        except BrokenProcessPool:
            self.close()
            self.executor = self._start()
            return self.executor.submit(work, batch)

    def close(self) -> None:
        self.executor.shutdown(cancel_futures=True)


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

    def submit(self, work: Work, batch: Batch) -> Future[Outcome]:
        return self.client.submit(partial(work, batch), pure=False, key=f"coref-cnn-{uuid.uuid4().hex}")

    def close(self) -> None:
        self.client.close()


Workers = LocalWorkers | DaskWorkers


def run_batches(work: Work, batches: Iterable[Batch], workers: Workers | None) -> Iterator[tuple[Batch, Outcome]]:
    if workers is None:
        yield from ((batch, work(batch)) for batch in batches)
        return
    pending: deque[tuple[Batch, Future[Outcome]]] = deque()

    def oldest() -> tuple[Batch, Outcome]:
        batch, future = pending.popleft()
        try:
            return batch, future.result()
        except workers.lost:
            return batch, _retry(work, batch, workers)

    with closing(workers):
        for batch in batches:
            pending.append((batch, workers.submit(work, batch)))
            while pending and (len(pending) >= _IN_FLIGHT * workers.count or pending[0][1].done()):
                yield oldest()
        while pending:
            yield oldest()


def _retry(work: Work, batch: Batch, workers: Workers) -> Outcome:
    """After a worker is lost. Should it happen again, halve the batch until the document that kills it is found."""
    try:
        return workers.submit(work, batch).result()
    except workers.lost:
        if not batch:
            raise CorefError("the workers die before they take any document; is there enough memory?") from None
    if len(batch) == 1:
        _retry(work, [], workers)
        return Outcome(b"", [f"{batch[0][1].name}: its worker died; it may need more memory"])
    first, second = (_retry(work, half, workers) for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :]))
    return Outcome(first.output + second.output, first.failures + second.failures)
