"""The search server and the broker, handled as one."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Self

from indexer.core.errors import IndexerError
from indexer.core.home import home
from indexer.local.servers import OpenSearch, Redis


class Engine:
    def __init__(self, folder: Path | None = None) -> None:
        folder = folder or home() / "local"
        self.search = OpenSearch(folder / "opensearch")
        self.broker = Redis(folder / "redis")
        self.servers = (self.search, self.broker)

    @property
    def url(self) -> str:
        return self.search.url

    @property
    def broker_url(self) -> str:
        return f"{self.broker.url}/0"

    def start(self, meanwhile: Callable[[], object] = lambda: None) -> Self:
        """Start each server that is not running. A failure or Ctrl-C stops those again."""
        if os.name != "posix":
            raise IndexerError("The local engine needs Linux or macOS. On Windows, use WSL.")
        stopped = [server for server in self.servers if not server.process()]
        try:
            for server in self.servers:
                server.launch()
            meanwhile()
            for server in self.servers:
                server.wait()
        except BaseException as error:
            for server in stopped:
                server.kill()
            if isinstance(error, OSError):
                raise IndexerError(
                    f"The local engine cannot start ({error}): "
                    "set INDEXER_HOME to a folder of your own with 1 GB free."
                ) from error
            raise
        return self

    def stop(self) -> None:
        for server in self.servers:
            server.stop()

    def discard(self) -> None:
        for server in self.servers:
            server.discard()
