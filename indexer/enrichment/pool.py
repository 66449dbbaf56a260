"""Local processes that enrich ranges: the workers of a `reindex` that has no broker."""

import functools
import logging
import math
import multiprocessing
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

from indexer.changes.feed import Range
from indexer.cluster.client import connect
from indexer.core import config, logs
from indexer.core.errors import IndexerError, Unavailable
from indexer.core.options import Device, Options
from indexer.core.pool import cores, start_child
from indexer.enrichment.enrich import enrich
from indexer.enrichment.receipts import Receipt
from indexer.models.devices import device_for

log = logging.getLogger(__name__)
T = TypeVar("T")

PATIENCE = 90
"""Seconds for which a local run waits out an outage or a block."""
BLAMELESS_CRASHES = 3
"""Crashes in a row, with no document to blame, at which a run gives up."""


def patiently(attempt: Callable[[], T]) -> T:
    deadline, pause = math.inf, 1.0
    while True:
        try:
            return attempt()
        except Unavailable as error:
            deadline = min(deadline, time.monotonic() + PATIENCE)
            if time.monotonic() + pause > deadline:
                raise
            log.warning("%s Trying again in %.0f s.", error, pause)
            time.sleep(pause)
            pause = min(2 * pause, 10)


class FileSuspects(NamedTuple):
    """One file a document, which grows by a byte with each try."""

    folder: Path

    def enter(self, seq_no: int) -> int:
        with (self.folder / str(seq_no)).open("ab") as tries:
            tries.write(b".")
            return tries.tell() - 1

    def leave(self, seq_no: int) -> None:
        (self.folder / str(seq_no)).unlink()

    def open_tries(self) -> int:
        return sum(tries.stat().st_size for tries in self.folder.iterdir())


class LocalPool:
    """Processes start when there is work for them, and keep their models until `close`."""

    def __init__(
        self,
        server: config.Server | None = None,
        *,
        jobs: int | None = None,
        device: Device = "auto",
    ) -> None:
        self._server, self._jobs, self._device = server or config.server(), jobs, device
        # An executor for each process, so that a crash names its range and spares the others.
        self._idle: list[ProcessPoolExecutor] = []
        self._busy: dict[Future[Receipt], tuple[ProcessPoolExecutor, Range]] = {}

    def run(self, ranges: Iterable[Range], options: Options) -> Iterator[Receipt]:
        jobs = 1 if device_for(options, self._device) == "cuda" else self._jobs or cores()
        for work in ranges:
            while len(self._busy) >= jobs:
                yield self._next()
            self._submit(work)
        while self._busy:
            yield self._next()

    def close(self) -> None:
        """Stop at once. A range that is cut short is simply done again."""
        for executor in (*self._idle, *(executor for executor, _ in self._busy.values())):
            for process in executor._processes.values():  # There is no public way before 3.14.
                process.kill()
            executor.shutdown()
        self._idle, self._busy = [], {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _submit(self, work: Range, suspects: FileSuspects | None = None) -> Future[Receipt]:
        while True:
            executor = self._idle.pop() if self._idle else _new_process()
            try:
                future = executor.submit(_enrich, self._server, work, self._device, suspects)
            except BrokenProcessPool:
                continue  # It died while idle.
            self._busy[future] = executor, work
            return future

    def _next(self) -> Receipt:
        future = wait(self._busy, return_when=FIRST_COMPLETED).done.pop()
        work = self._busy[future][1]
        return self._result(future) or self._carefully(work)

    def _result(self, future: Future[Receipt]) -> Receipt | None:
        """None if the process died."""
        died = isinstance(future.exception(), BrokenProcessPool)
        executor, _ = self._busy.pop(future)
        if died:
            return None
        self._idle.append(executor)
        return future.result()

    def _carefully(self, work: Range) -> Receipt:
        log.warning("A process died. Taking its documents one at a time.")
        with tempfile.TemporaryDirectory() as folder:
            suspects, blameless = FileSuspects(Path(folder)), 0
            while blameless < BLAMELESS_CRASHES:
                before = suspects.open_tries()
                if receipt := self._result(self._submit(work, suspects)):
                    return receipt
                blameless = 0 if suspects.open_tries() > before else blameless + 1
        raise IndexerError("Processes keep dying, most likely for lack of memory: lower --jobs.")


def _new_process() -> ProcessPoolExecutor:
    spawn = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(1, spawn, start_child, (logs.configure,))


_connected = functools.cache(connect)


def _enrich(
    server: config.Server, work: Range, device: Device, suspects: FileSuspects | None
) -> Receipt:
    return patiently(lambda: enrich(_connected(server), work, device=device, suspects=suspects))
