"""A real watcher and real Celery workers, as processes that can be killed."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from indexer.queueing.broker import Broker
from tests.processes import COMMAND, eventually

WORKER = [sys.executable, "-m", "celery", "-A", "workers", "worker"]


class Stack:
    def __init__(self, server_url, broker_url, logs):
        self.env = {"INDEXER_URL": server_url, "INDEXER_BROKER_URL": broker_url}
        self.broker = Broker(broker_url)
        self.log = Path(logs) / "stack.log"
        self._processes = []

    def worker(self, *flags, env=None, wait=True):
        before = len(self.broker.workers())
        process = self._start([*WORKER, *flags], env)
        if wait:
            eventually(lambda: len(self.broker.workers()) > before or process.poll() is not None)
            assert process.poll() is None, self.log.read_text()
        return process

    def watcher(self, *arguments, env=None):
        return self._start([*COMMAND, "watch", *arguments], env)

    def kill(self, process):
        """kill -9, with its children."""
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        self._processes.remove(process)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in list(self._processes):
            self.kill(process)

    def _start(self, command, env):
        with self.log.open("a") as log:
            process = subprocess.Popen(
                list(map(str, command)),
                env=os.environ | self.env | (env or {}),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._processes.append(process)
        return process


def children(process):
    return psutil.Process(process.pid).children()
