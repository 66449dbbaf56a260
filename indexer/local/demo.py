"""The whole product on one machine, for as long as one command runs."""

import hashlib
import logging
import os
import shlex
import signal
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from indexer import Extractor
from indexer.cluster.client import connect
from indexer.core.errors import IndexerError
from indexer.core.home import home
from indexer.core.printing import printable
from indexer.core.server_record import HOST
from indexer.enrichment.planner import Planner
from indexer.enrichment.reindex import Report
from indexer.local.daemon import free_port
from indexer.local.engine import Engine
from indexer.queueing.broker import Broker
from indexer.queueing.status import status
from indexer.reading import Record
from indexer.reading.records import OnError
from indexer.search import Searcher, SearchRequest
from indexer.search.display import show
from indexer.sinks.ingest import ingest

log = logging.getLogger(__name__)

ARTICLES = Path(__file__).with_name("articles.jsonl")
ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
GRACE_SECONDS = 10


def index_for(files: Sequence[str]) -> str:
    """Each set of files has an index of its own, so that the demo never has to delete one."""
    paths = b"\0".join(os.fsencode(Path(file).resolve()) for file in files)
    return f"demo-{hashlib.sha256(paths).hexdigest()[:6]}" if files else "demo"


class Demo:
    """The worker, the watcher and the page, each run by the command that a user would type."""

    def __init__(self, index: str, cleanup: ExitStack) -> None:
        self.index, self._cleanup = index, cleanup
        self._services: dict[str, subprocess.Popen[bytes]] = {}
        self._log = home() / "demo.log"
        self._log.write_bytes(b"")
        self.client = connect()

    def start(self, name: str, *command: str) -> None:
        with self._log.open("ab") as output:
            self._services[name] = process = subprocess.Popen(
                [sys.executable, "-P", "-m", *command],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        self._cleanup.callback(_end, process)

    def check(self) -> None:
        for name, process in self._services.items():
            if process.poll() is not None:
                last = self._log.read_text(errors="replace").strip().rpartition("\n")[2]
                raise IndexerError(f"The {name} has stopped: {printable(last)} See {self._log}.")

    def enrich(self, records: Iterable[Record], on_error: OnError, report: Report) -> None:
        """Load the records, and wait until the watcher and the worker have given them terms."""
        self.start("worker", "celery", "-A", "workers", "worker")
        if not (
            loaded := sum(1 for _ in ingest(self.client, self.index, records, on_error=on_error))
        ):
            raise IndexerError("The files hold no documents.")
        log.info("Documents loaded into the index %s: %s.", self.index, f"{loaded:,}")
        plan = Planner(self.client, self.index).prepare()
        plan.raise_faults(has_others=False)
        self.start("watcher", "indexer", "watch", self.index)
        broker = Broker()
        while (now := status(self.client, self.index, broker)).lag_documents:
            if now.problems:
                raise IndexerError(now.problems[0])
            report(now.enriched, now.documents)
            self.check()
            time.sleep(0.5)
        self.client.indices.refresh(index=plan.routes[0].destination.name)

    def show_search(self) -> None:
        """Search for the commonest topic, and then narrow the results by a facet."""
        searcher = Searcher(self.client, self.index)
        topics = searcher.search(SearchRequest(size=0)).facets
        query = topics[0].label if topics else ""
        offered = self._show(searcher, SearchRequest(query=query, size=3, facet_size=8))
        if narrower := next((label for label in offered if label != query), None):
            self._show(
                searcher, SearchRequest(query=query, facets=(narrower,), size=3, facet_size=5)
            )

    def serve(self, port: int) -> str:
        """Start the search page, and return its address once it answers."""
        port = free_port(port)
        self.start("search page", "indexer", "serve", self.index, "--port", str(port))
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        while True:
            self.check()
            with suppress(OSError), direct.open(f"http://{HOST}:{port}/health", timeout=5):
                return f"http://{HOST}:{port}"
            time.sleep(0.2)

    def _show(self, searcher: Searcher, request: SearchRequest) -> list[str]:
        flags = [part for facet in request.facets for part in ("--facet", facet)]
        command = shlex.join(["indexer", "search", self.index, request.query, *flags])
        print(f"\n$ {printable(command)}")
        show(results := searcher.search(request), request)
        return [facet.label for facet in results.facets]


@contextmanager
def running_demo(index: str) -> Iterator[Demo]:
    """Run the demo, then stop what it started. An engine that already ran is left running."""
    for ending in ENDING_SIGNALS:
        signal.signal(ending, signal.default_int_handler)
    engine = Engine()
    with ExitStack() as cleanup:
        try:
            for server in engine.servers:
                if not server.process():
                    cleanup.callback(server.stop)
            log.info("Starting OpenSearch and Redis.")
            # Load the models here, so that a first download shows its progress.
            engine.start(meanwhile=lambda: Extractor().load())
            _use_only(engine)
            yield Demo(index, cleanup)
        finally:
            for ending in ENDING_SIGNALS:
                signal.signal(ending, signal.SIG_IGN)


def _use_only(engine: Engine) -> None:
    """Point the environment at the local engine, so the demo touches no other server."""
    for name in [name for name in os.environ if name.startswith("INDEXER_")]:
        if name != "INDEXER_HOME":
            del os.environ[name]
    os.environ.update(INDEXER_URL=engine.url, INDEXER_BROKER_URL=engine.broker_url)


def _end(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is not None:
        return
    family = [leader := psutil.Process(process.pid), *leader.children(recursive=True)]
    process.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(GRACE_SECONDS)
    for member in family:
        with suppress(psutil.NoSuchProcess):
            member.kill()
    process.wait()
