"""A worker's settings, its start-up checks and its one task."""

import functools
import logging
import os
import socket
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from celery import Celery, Task, bootsteps, signals
from celery.exceptions import Reject
from redis import RedisError

from indexer.cluster.client import connect
from indexer.core import config, logs
from indexer.core.errors import IndexerError, Unavailable
from indexer.core.pool import ProcessDied, ProcessPool, cores, settle_memory
from indexer.models.devices import Placement
from indexer.models.gpu import GpuProcess
from indexer.queueing.broker import TASK, WORKER_SEEN_FOR, Broker, celery_settings
from indexer.queueing.consumer import consume, device
from workers.reconnecting import patch_kombu

log = logging.getLogger("indexer.workers")

patch_kombu()

MAIN_PROCESS = os.getpid()
gpu = GpuProcess()
children = ProcessPool(functools.partial(logs.configure, service=True))

app = Celery("indexer")
app.conf.update(
    # A process reserves only the range it works on, so a live change waits for one batch at most.
    task_acks_late=True,
    worker_prefetch_multiplier=1,
    # The range of a killed child is queued again at once. The ledger counts the attempts.
    task_reject_on_worker_lost=True,
    worker_lost_wait=1,
    # A task that hangs counts as a crash. The first may have a large model to download.
    task_time_limit=1800,
    worker_proc_alive_timeout=60,
    # Celery would count the machine's cores, not the container's.
    worker_concurrency=cores(),
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
)
# Importing must work unconfigured. `check` reports what is wrong when a worker starts.
app.conf.update(broker_url="memory://")
with suppress(IndexerError):
    app.conf.update(celery_settings(config.broker_url()))


@app.task(name=TASK, bind=True)
def enrich(task: Task[Any, None], message: Mapping[str, Any]) -> None:
    placement: Placement = gpu.address if device() == "cuda" else "cpu"
    arguments = (message, str(task.request.id), placement)
    if os.getpid() != MAIN_PROCESS:
        consume(*arguments)
        return
    # The solo and threads pools run tasks in the worker itself, and enforce no time limit.
    try:
        children.call(consume, *arguments, timeout=app.conf.task_time_limit)
    except ProcessDied as error:
        log.warning("%s Its range is queued again.", error)
        raise Reject(error, requeue=True) from None


@signals.setup_logging.connect
def use_our_logs(loglevel: int, **_: object) -> None:
    logs.configure(service=True)
    logging.getLogger("celery").setLevel(loglevel)


@signals.celeryd_init.connect
def check(**_: object) -> None:
    """Exit if the configuration is wrong. An outage is only logged, as it may pass."""
    try:
        logs.configure(service=True)
        device()
        for probe in (lambda: connect().close(), lambda: Broker().checked()):
            try:
                probe()
            except Unavailable as error:
                log.warning("%s Waiting for it.", error)
    except IndexerError as error:
        sys.exit(f"Error: {error}")


class Presence(bootsteps.StartStopStep):
    """Announces this worker and its number of processes, for watchers and `status`."""

    requires = ("celery.worker.components:Pool",)

    def start(self, worker: Any) -> None:
        app.conf.task_time_limit = worker.time_limit  # Which --time-limit may have set.
        self.broker = Broker()
        processes = worker.concurrency
        self.identity = f"{socket.gethostname()}/{os.getpid()}", processes
        self.announce()
        self.timer = worker.timer.call_repeatedly(WORKER_SEEN_FOR / 10, self.announce)
        log.info("Ready with %d processes on %s.", processes, device())

    def announce(self) -> None:
        with suppress(RedisError):
            self.broker.announce(*self.identity)

    def stop(self, worker: Any) -> None:
        with suppress(AttributeError, RedisError):  # It may never have started.
            self.timer.cancel()
            self.broker.withdraw(*self.identity)


app.steps["worker"].add(Presence)


@signals.worker_process_init.connect
def prepare_process(**_: object) -> None:
    settle_memory()


@signals.worker_ready.connect
def start_gpu(**_: object) -> None:
    """On a GPU node, one process drives the card for all the others."""
    if device() == "cuda":
        gpu.start()


@signals.worker_shutdown.connect
def stop_gpu(**_: object) -> None:
    gpu.close()
