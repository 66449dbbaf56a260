"""A server process that outlives the command which started it."""

import contextlib
import os
import shutil
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

import psutil

from indexer.core.errors import IndexerError
from indexer.core.home import built_once
from indexer.core.server_record import HOST, ServerRecord
from indexer.local import account
from indexer.local.programs import programs

START_SECONDS = 300
STOP_SECONDS = 60


class Access(NamedTuple):
    host: str = HOST
    password: str = ""
    secret_settings: str = ""
    """Goes to the server's standard input, as any account can read its arguments."""


class Daemon(ABC):
    """A local server. Its state is in `folder`, so any process can find, stop or restart it.

    It restarts with the address and password that it last had, unless its port has been taken.
    """

    name: ClassVar[str]
    scheme: ClassVar[str]

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self.log = self.folder / "server.log"
        self._record = ServerRecord(self.folder)

    @abstractmethod
    def _command(self, prefix: Path, work: Path, host: str, port: int) -> list[str]: ...

    @abstractmethod
    def _access(self) -> Access:
        """The address and password to start with: the recorded ones, or else new secret ones."""

    @abstractmethod
    def _create_files(self, prefix: Path, work: Path) -> None:
        """Fill the server's working folder before its first start."""

    @abstractmethod
    def _is_ready(self) -> bool: ...

    @property
    def port(self) -> int:
        return self._record.port

    @property
    def url(self) -> str:
        return self._record.url(self.scheme)

    def process(self) -> psutil.Process | None:
        return self._record.process()

    def start(self) -> Self:
        self.launch()
        self.wait()
        return self

    def launch(self) -> None:
        """Start the process unless it runs already, without waiting for it to answer."""
        from filelock import FileLock

        prefix = programs()
        account.make_passable(self.folder.parent)
        with FileLock(f"{self.folder}.lock"):
            if self.process():
                return
            account.make_reachable(self.folder)
            work = self._working_folder(prefix)
            host, password, secret_settings = self._access()
            port = free_port(self.port, host)
            with self.log.open("wb") as log:
                child = subprocess.Popen(
                    self._command(prefix, work, host, port),
                    cwd=work,
                    # The user's environment holds credentials and JVM options meant for others.
                    env={"PATH": os.defpath, "LC_ALL": "C.UTF-8"},
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                    **account.credentials(),
                )
            self._record.write(pid=child.pid, host=host, port=port, password=password)
            assert child.stdin
            with contextlib.suppress(BrokenPipeError), child.stdin:
                child.stdin.write(secret_settings.encode())
            self._child = child  # Python warns if a running child's object is collected.
            # Until the new program is loaded, its command line cannot show that it is ours.
            while child.poll() is None and not self.process():
                time.sleep(0.01)

    def wait(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not self._is_ready():
            if not self.process() or time.monotonic() > deadline:
                self.stop()
                last = self.log.read_text(errors="replace").strip().splitlines()[-5:]
                raise IndexerError("\n".join([f"{self.name} did not start. See {self.log}", *last]))
            time.sleep(0.1)

    def stop(self) -> None:
        """Let the server save its data and exit."""
        if process := self.process():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.terminate()
            self._await_exit(process)
            self.kill()

    def kill(self) -> None:
        """End the server as a crash would."""
        if process := self.process():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
            self._await_exit(process)

    def discard(self) -> None:
        """End the server and delete its data."""
        self.kill()
        if self.folder.exists():
            shutil.rmtree(self.folder.resolve())
        self.folder.unlink(missing_ok=True)

    def _working_folder(self, prefix: Path) -> Path:
        def fill(partial: Path) -> None:
            self._create_files(prefix, partial)
            account.hand_over(partial)

        if not account.can_enter(self.folder):
            raise IndexerError(
                f"{self.name} runs as nobody, who may no longer enter {self.folder}. "
                "Move that folder to a place that every user can reach, and leave a link to it."
            )
        return built_once(self.folder.resolve() / "work", fill)

    @staticmethod
    def _await_exit(process: psutil.Process) -> None:
        # In a container with no init, an orphan stays a zombie for ever, so `wait` would not do.
        deadline = time.monotonic() + STOP_SECONDS
        with contextlib.suppress(psutil.NoSuchProcess):
            while time.monotonic() < deadline:
                if process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1:
                    break
                time.sleep(0.05)
            with contextlib.suppress(ChildProcessError):
                os.waitpid(process.pid, os.WNOHANG)


def free_port(preferred: int = 0, host: str = HOST) -> int:
    try:
        with socket.create_server((host, preferred)) as listener:
            return int(listener.getsockname()[1])
    except OSError:
        if not preferred:
            raise
        return free_port(0, host)
