"""One process that holds the GPU and only runs models, for all the CPU processes of a machine.

    CPU process: clean, tag, split into pieces ──▶ GPU process: run and reduce ──▶ CPU process: rank

CUDA does not survive a fork and takes gigabytes for each process, so the others never load it.
"""

import functools
import logging
import os
import secrets
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection, Listener
from pathlib import Path
from typing import Any, NamedTuple

from indexer.core import logs
from indexer.core.batching import batched
from indexer.core.errors import IndexerError, Unavailable
from indexer.core.options import EncoderName
from indexer.core.pool import ProcessDied, ProcessPool

log = logging.getLogger(__name__)

START_SECONDS = 60
PASSAGES_AT_ONCE = 64


class GpuAddress(NamedTuple):
    path: str
    key: bytes


class GpuProcess:
    """Runs the process between `start` and `close`, and starts it again if it dies."""

    def __init__(self) -> None:
        path = Path(tempfile.gettempdir(), f"indexer-{secrets.token_hex(8)}")
        self.address = GpuAddress(str(path), secrets.token_bytes(16))
        self._pool: ProcessPool | None = None

    def start(self) -> GpuAddress:
        if not self._pool:
            self._pool = ProcessPool(logs.configure)
            threading.Thread(target=self._supervise, args=(self._pool,), daemon=True).start()
        return self.address

    def close(self) -> None:
        if pool := self._pool:
            self._pool = None
            pool.close()
            Path(self.address.path).unlink(missing_ok=True)

    def _supervise(self, pool: ProcessPool) -> None:
        while self._pool is pool:
            try:
                pool.call(serve, self.address)
            except ProcessDied:
                time.sleep(1)
            except IndexerError:
                return  # The pool has been closed.


class Remote:
    """Stands in for what `load_on_pytorch` gives, and has the GPU process do its work."""

    def __init__(self, address: GpuAddress, name: EncoderName, model: str) -> None:
        self._address, self._model = address, (name, model)
        self._connection: Connection | None = None

    def encode(self, inputs: Any) -> Iterator[Any]:
        for batch in (
            [inputs] if isinstance(inputs, tuple) else batched(inputs, max_count=PASSAGES_AT_ONCE)
        ):
            yield from self._call("encode", batch)

    def summarise(self, inputs: Any) -> Any:
        return self._call("summarise", inputs)

    def _call(self, method: str, inputs: object) -> Any:
        # The first try may be on a connection to a process that has since been replaced.
        for _ in range(2):
            connection, self._connection = self._connection or self._connect(), None
            with suppress(EOFError, OSError):
                connection.send((self._model, method, inputs))
                result, error = connection.recv()
                self._connection = connection
                break
        else:
            raise Unavailable("The process that drives the GPU keeps dying: see its log.")
        if error:
            raise error
        return result

    def _connect(self) -> Connection:
        deadline = time.monotonic() + START_SECONDS
        while time.monotonic() < deadline:
            with suppress(EOFError, OSError):
                return Client(self._address.path, authkey=self._address.key)
            time.sleep(0.1)
        raise Unavailable("The process that drives the GPU does not answer: see its log.")


def serve(address: GpuAddress) -> None:
    Path(address.path).unlink(missing_ok=True)
    card = threading.Lock()
    with Listener(address.path, authkey=address.key, backlog=128) as listener:
        while True:
            with suppress(AuthenticationError, EOFError, ConnectionError):
                threading.Thread(target=answer, args=(listener.accept(), card), daemon=True).start()


def answer(connection: Connection, card: threading.Lock) -> None:
    with suppress(EOFError, OSError), connection:
        while True:
            model, method, inputs = connection.recv()
            try:
                with card:
                    result = getattr(loaded(*model), method)(inputs)
                    result = list(result) if isinstance(result, Iterator) else result
            except IndexerError as error:
                connection.send((None, error))
            except Exception:
                # After most of CUDA's errors, a process can no longer use the card.
                log.exception("The GPU process failed, and will be replaced.")
                os._exit(1)
            else:
                connection.send((result, None))


@functools.lru_cache(maxsize=4)
def loaded(name: EncoderName, model: str) -> Any:
    import torch

    from indexer.models.encoders import load_on_pytorch

    return load_on_pytorch(name, model, "cuda" if torch.cuda.is_available() else "cpu")
