"""A pool of child processes, in which a crash costs only the call that caused it.

`concurrent.futures` does not fit: one dead child breaks its whole executor, and it cannot stop
one busy child without the others.
"""

import gc
import multiprocessing
import os
import signal
import threading
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from multiprocessing.connection import Connection
from typing import Any, Self

from indexer.core.errors import IndexerError

ITEMS_AHEAD_PER_PROCESS = 3


class ProcessDied(IndexerError):
    """A child process crashed, was killed, or ran past its time limit during a call."""


def cores() -> int:
    """The number of cores that this process may use."""
    return os.process_cpu_count() or 1


def settle_memory() -> None:
    """Make garbage collection rare in a process of our own that is about to extract.

    Extraction makes millions of small tuples and no cycles, so most collections find nothing.
    """
    gc.freeze()
    gc.set_threshold(50_000)


class ProcessPool:
    """Starts a child when a call finds none idle. Children keep their caches until `close`."""

    def __init__(self, initializer: Callable[[], object] | None = None) -> None:
        self._initializer = initializer
        self._lock = threading.Lock()
        self._children: set[_Child] = set()
        self._idle: list[_Child] = []
        self._closed = False

    def call[Result](
        self, function: Callable[..., Result], *arguments: object, timeout: float | None = None
    ) -> Result:
        """Run `function` in a child and wait for its result. Threads may call this at once."""
        child = self._take()
        try:
            result: Result
            result, error = child.call(function, arguments, timeout)
        except BaseException:
            self._discard(child)
            raise
        self._idle.append(child)
        if error:
            raise error
        return result

    def map[Item, Result](
        self, task: Callable[[Item], Result], items: Iterable[Item], *, jobs: int
    ) -> Iterator[Result]:
        """Lazily yield `task(item)` for each item, in order, running up to `jobs` tasks at once.

        A task runs on a thread of this process. It does its work through `call`, and so can decide
        for itself what to do after a crash.
        """
        threads = ThreadPoolExecutor(jobs)
        running: deque[Future[Result]] = deque()
        try:
            for item in items:
                running.append(threads.submit(task, item))
                while running and (
                    len(running) > ITEMS_AHEAD_PER_PROCESS * jobs or running[0].done()
                ):
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def close(self) -> None:
        """Kill every child, busy or not. They also end when this process does."""
        with self._lock:
            self._closed = True
            for child in self._children:
                child.kill()
            self._children.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _take(self) -> _Child:
        with self._lock:
            if self._closed:
                raise IndexerError("The pool of processes has been closed.")
            while self._idle:
                if (child := self._idle.pop()).process.is_alive():
                    return child
                self._children.discard(child)
            self._children.add(child := _Child(self._initializer))
            return child

    def _discard(self, child: _Child) -> None:
        with self._lock:
            self._children.discard(child)
            child.kill()


class _Child:
    def __init__(self, initializer: Callable[[], object] | None) -> None:
        # Forking is unsafe beside the threads of a server's client, and fatal after CUDA starts.
        spawn = multiprocessing.get_context("spawn")
        self.pipe, their_end = spawn.Pipe()
        self.process = spawn.Process(target=_serve, args=(their_end, initializer), daemon=True)
        self.process.start()
        their_end.close()

    def call(self, function: object, arguments: object, timeout: float | None) -> Any:
        try:
            self.pipe.send((function, arguments))
            if not self.pipe.poll(timeout):
                raise ProcessDied(f"A child process was stopped at its limit of {timeout:g} s.")
            return self.pipe.recv()
        except (EOFError, OSError) as error:
            raise ProcessDied("A child process died.") from error

    def kill(self) -> None:
        self.process.kill()
        self.process.join()


def _serve(pipe: Connection, initializer: Callable[[], object] | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C.
    multiprocessing.current_process().daemon = False  # A daemon may not start a pool of its own.
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if initializer:
        initializer()
    settle_memory()
    while True:
        try:
            function, arguments = pipe.recv()
        except EOFError, ConnectionError:
            return
        try:
            pipe.send((function(*arguments), None))
        except Exception as error:
            error.add_note(f"In a child process:\n{traceback.format_exc()}")
            pipe.send((None, error))


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
