"""A second process that cleans up if the rebuild is killed, or hangs with writes blocked."""

import dataclasses
import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Self

from indexer.cluster.client import connect
from indexer.core import config
from indexer.core.errors import IndexerError
from indexer.core.retries import with_retries
from indexer.rebuild.switch import SETTLE_SECONDS, Switch

LONGEST_PAUSE = 30
OUTAGE_SECONDS = 3600
"""How long the guard keeps trying to reach a server that is down."""


class Guard:
    """Starts the guard process, and talks to it through a pipe that closes however we die."""

    def __init__(self, server: config.Server, switch: Switch) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import main; main()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            # A new session is not reached by Ctrl-C, a closed terminal or a kill of our group.
            start_new_session=True,
        )
        # Use the pipe, because other users could read credentials in the arguments.
        self._tell(json.dumps([dataclasses.asdict(server), switch.copy]))

    def start_clock(self) -> None:
        """From now on, the rebuild has `LONGEST_PAUSE` seconds to finish."""
        assert self._process.stdout
        if not self._process.stdout.readline() or self._process.poll() is not None:
            raise IndexerError("The process that guards the write block has died: run this again.")
        self._tell("blocking")

    def dismiss(self) -> None:
        self._process.kill()
        self._process.communicate()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Close the pipe, at which a guard that was not dismissed cleans up."""
        assert self._process.stdin
        self._process.stdin.close()

    def _tell(self, line: str) -> None:
        print(line, file=self._process.stdin, flush=True)


def main() -> None:
    server, copy = json.loads(input())
    with suppress(BrokenPipeError):
        print("ready", flush=True)
    if sys.stdin.readline():
        closed = threading.Thread(target=os.read, args=(sys.stdin.fileno(), 1), daemon=True)
        closed.start()
        closed.join(LONGEST_PAUSE)
    time.sleep(SETTLE_SECONDS)
    with_retries(
        lambda: Switch(copy).clean_up(connect(config.Server(**server))), seconds=OUTAGE_SECONDS
    )
