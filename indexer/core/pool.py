"""Run a pipeline's stages on other processes, in order and with bounded memory."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from indexer.core.errors import IndexerError

Batch = TypeVar("Batch")
Result = TypeVar("Result")

state: Any = None
"""In a child process, the object whose methods it runs."""


def cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Pool:
    def __init__(self, make_state: Callable[[], object], jobs: int) -> None:
        self.jobs = jobs
        # Forking is unsafe beside the threads of a server's client, and fatal after CUDA.
        context = multiprocessing.get_context("spawn")
        self.executor = ProcessPoolExecutor(jobs, context, start_child, (make_state,))

    def map(
        self, method: Callable[[Any, Batch], Result], batches: Iterable[Batch]
    ) -> Iterator[Result]:
        running: deque[Future[Result]] = deque()
        try:
            for batch in batches:
                running.append(self.executor.submit(call, method, batch))
                while running and (len(running) > 3 * self.jobs or running[0].done()):
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        except BrokenProcessPool as error:
            raise IndexerError(
                "An extraction process died. Use fewer jobs if memory is short. A script that "
                'asks for several jobs needs an `if __name__ == "__main__":` guard.'
            ) from error
        finally:
            for future in running:
                future.cancel()

    def close(self) -> None:
        self.executor.shutdown(cancel_futures=True)


def start_child(make_state: Callable[[], object]) -> None:
    global state
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=exit_with_parent, daemon=True).start()
    state = make_state()


def exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def call(method: Callable[[Any, Batch], Result], batch: Batch) -> Result:
    return method(state, batch)
