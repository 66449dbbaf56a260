"""The file in which a local server's process and address are recorded.

`indexer.local` writes it. It is read here so that any command can find a running local server.
"""

import contextlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from indexer.core.home import home

if TYPE_CHECKING:
    import psutil

HOST = "127.0.0.1"


@dataclass(frozen=True)
class ServerRecord:
    folder: Path

    @property
    def port(self) -> int:
        return int(self._read().get("port", 0))

    @property
    def host(self) -> str:
        return str(self._read().get("host", HOST))

    @property
    def password(self) -> str:
        return str(self._read().get("password", ""))

    def url(self, scheme: str) -> str:
        credentials = f":{self.password}@" if self.password else ""
        return f"{scheme}://{credentials}{self.host}:{self.port}"

    def process(self) -> psutil.Process | None:
        """The running server, or None. Another program that now has its process id is ignored."""
        import psutil

        # Start times drift with the clock, so the server is recognised by its working folder.
        work = str(self.folder.resolve() / "work")
        with contextlib.suppress(KeyError, psutil.Error):
            process = psutil.Process(self._read()["pid"])
            if any(argument.endswith(work) for argument in process.cmdline()):
                return process
        return None

    def write(self, *, pid: int, host: str, port: int, password: str) -> None:
        draft = self.folder / "process.draft"
        draft.unlink(missing_ok=True)
        draft.touch(mode=0o600)
        draft.write_text(json.dumps({"pid": pid, "host": host, "port": port, "password": password}))
        draft.replace(self.folder / "process.json")

    def _read(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / "process.json").read_text()))
        except OSError, ValueError:
            return {}


def local_urls() -> tuple[str, str] | None:
    """The URLs of the search server and the broker in `INDEXER_HOME`, if the server is running."""
    search, broker = (ServerRecord(home() / "local" / name) for name in ("opensearch", "redis"))
    return (search.url("http"), broker.url("redis") + "/0") if search.process() else None
