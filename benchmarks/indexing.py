"""Speed, freshness, memory and idle cost, on a private server that shares this machine's cores.

python -m benchmarks.indexing [speed] [freshness] [memory] [idle] [--documents N] [--corpus FILE]
"""

import argparse
import gzip
import itertools
import json
import os
import random
import resource
import signal
import statistics
import string
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
from elasticsearch import helpers

from benchmarks.measure import peak_megabytes
from indexer import Extractor
from indexer.cluster.catalog import describe
from indexer.cluster.client import connect
from indexer.core.config import Server
from indexer.core.documents import MAX_CHARACTERS
from indexer.local import OpenSearch, Redis
from indexer.search.query import SHUFFLED
from tests.conftest import delete_all, private
from tests.indexing.stack import Stack, children
from tests.processes import COMMAND, eventually

CORPUS = Path(__file__).parents[2] / "shared/data/search/scifact/corpus.jsonl.gz"
PARTS = ("speed", "freshness", "memory", "idle")
INDEX, COPY = "benchmark", "enriched-benchmark"
IDLE_SECONDS = 65
PROBES = 60
Source = dict[str, str]


class Bench:
    def __init__(self, server: OpenSearch, stack: Stack, corpus: Path, documents: int) -> None:
        self.server, self.stack, self.documents = server, stack, documents
        self.client = connect(Server(url=server.url))
        with (gzip.open if corpus.suffix == ".gz" else open)(corpus, "rt") as lines:
            rows = map(json.loads, lines)
            self.corpus = [{"title": row.get("title", ""), "text": row["text"]} for row in rows]

    def speed(self) -> None:
        with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
            file.writelines(json.dumps(source) + "\n" for source in self.sources())
            file.flush()
            extract = self.timed("extract, one core", "extract", file.name, "--jobs", "1", "--json")
        self.load(self.sources())
        self.timed("on a cold server", "reindex", INDEX)
        self.load(self.sources())
        self.timed("--vocabulary none", "reindex", INDEX, "--vocabulary", "none")
        self.load(self.sources())
        local = self.timed("reindex", "reindex", INDEX)
        assert self.enriched() == self.documents
        before = self.writes()
        second = self.timed("reindex again", "reindex", INDEX)
        written = self.writes() - before
        print(f"the copy takes {self.size(COPY):,} bytes, and its source {self.size(INDEX):,}")
        plain = self.plain_load()
        self.load(self.sources())
        self.timed("reindex --in-place", "reindex", INDEX, "--in-place", "--versions", "external")
        self.load(self.sources())
        with self.stack:
            self.stack.worker()
            queued = self.timed("reindex --queue", "reindex", INDEX, "--queue")
        assert self.enriched() == self.documents
        print(f"reindex is {extract / local:.2f} times as fast as extract on one core")
        print(f"reindex runs at {plain / local:.2f} times the rate of a plain bulk load")
        print(f"--queue takes {queued / local - 1:+.0%} of its time")
        print(f"a second run writes {written} documents, {local / second:.0f} times as fast")

    def plain_load(self) -> float:
        """The seconds that the official client's helper takes to load the enriched documents."""
        [copy] = describe(self.client, COPY)
        sources = [hit["_source"] for hit in helpers.scan(self.client, index=COPY)]
        analysis = {k: v for k, v in copy.server_settings.items() if ".analysis." in k}
        self.client.indices.create(
            index="plain", settings=analysis, mappings={"properties": copy.mapping["properties"]}
        )
        started = time.monotonic()
        helpers.bulk(
            self.client, ({"_id": n, "_source": s} for n, s in enumerate(sources)), index="plain"
        )
        self.client.indices.refresh(index="plain")
        seconds = time.monotonic() - started
        print(
            f"{'plain bulk load':<18} {seconds:7.1f} s {len(sources) / seconds:8,.0f} documents/s"
        )
        return seconds

    def idle(self) -> None:
        """Ten times as many documents, each only a title, as their length does not matter here."""
        documents = 10 * self.documents
        self.load(
            {"title": each["title"]}
            for each in itertools.islice(itertools.cycle(self.corpus), documents)
        )
        with self.stack:
            self.stack.worker()
            self.stack.watcher(INDEX)
            while self.enriched() < documents:
                time.sleep(5)
            time.sleep(IDLE_SECONDS)  # For merges to end.
            before = self.processor_seconds()[0]
            time.sleep(IDLE_SECONDS)
            share = (self.processor_seconds()[0] - before) / IDLE_SECONDS
            print(f"idle on {documents:,} documents, the whole server uses {share:.2%} of a core")
            for hit in self.client.search(index=INDEX, query=SHUFFLED, size=5)["hits"]["hits"]:
                started, query = time.monotonic(), {"ids": {"values": [hit["_id"]]}}
                self.client.delete(index=INDEX, id=hit["_id"])
                eventually(
                    lambda query=query: not self.client.count(index=COPY, query=query)["count"]
                )
                print(f"a delete left the copy after {time.monotonic() - started:.1f} s")

    def freshness(self) -> None:
        self.load(self.corpus[:1500])
        with self.stack:
            self.stack.worker()
            self.stack.watcher(INDEX)
            eventually(lambda: self.enriched() == len(self.corpus[:1500]), 600)
            self.probe("idle", range(PROBES))
        self.load(self.sources())
        with self.stack:
            self.stack.worker()
            self.stack.watcher(INDEX)
            eventually(lambda: self.enriched() >= min(1500, self.documents // 2), 600)
            backfill = (n for n in range(PROBES) if self.enriched() < self.documents)
            self.probe("during a backfill", backfill)

    def memory(self) -> None:
        self.load(self.with_new_words(self.sources()))
        with self.stack:
            [child] = children(self.stack.worker("--concurrency", 1))
            self.stack.watcher(INDEX)
            for tenth in range(1, 11):
                while self.enriched() < (done := self.documents * tenth // 10):
                    time.sleep(1)
                print(f"after {done:>7,} documents: {child.memory_info().rss / 1e6:.0f} MB")
            print(f"peak over these: {peak_megabytes(child.pid):.0f} MB")
            texts = " ".join(source["text"] for source in self.corpus)
            texts *= MAX_CHARACTERS // len(texts) + 1
            self.client.index(index=INDEX, id="long", document={"text": texts[:MAX_CHARACTERS]})
            eventually(lambda: self.enriched() > self.documents, 900)
            print(f"peak with the longest text: {peak_megabytes(child.pid):.0f} MB")

    def probe(self, name: str, numbers: Iterable[int]) -> None:
        """From sending a document to finding it by its first keyphrase. Forces no refresh."""
        extractor = Extractor().load()

        def wait(id: str, source: Source, key: str) -> float:
            query = {
                "bool": {"filter": [{"ids": {"values": [id]}}, {"term": {"index_terms.key": key}}]}
            }
            started = time.monotonic()
            self.client.index(index=INDEX, id=id, document=source)
            eventually(lambda: self.client.count(index=COPY, query=query)["count"])
            return time.monotonic() - started

        with ThreadPoolExecutor(PROBES) as threads:
            waits = []
            for n in numbers:
                source = self.corpus[n % len(self.corpus)]
                key = next(extractor.extract_many([source]))[0].key
                waits.append(threads.submit(wait, f"probe-{n}", source, key))
                time.sleep(0.37)  # Out of step with the watcher and with the refresh.
        seconds = sorted(each.result() for each in waits)
        p95 = seconds[int(0.95 * len(seconds))]
        print(
            f"searchable, {name}: median {statistics.median(seconds):.2f} s, p95 {p95:.2f} s, "
            f"worst {seconds[-1]:.2f} s, of {len(seconds)} documents"
        )

    def sources(self) -> Iterator[Source]:
        return itertools.islice(itertools.cycle(self.corpus), self.documents)

    @staticmethod
    def with_new_words(sources: Iterable[Source]) -> Iterator[Source]:
        """Every fifth word is one that no document has had before."""
        chance = random.Random(0)
        for source in sources:
            words = source["text"].split()
            words[::5] = ("".join(chance.choices(string.ascii_lowercase, k=9)) for _ in words[::5])
            yield source | {"text": " ".join(words)}

    def load(self, sources: Iterable[Source]) -> None:
        self.stack.broker.redis.flushall()
        for name in (INDEX, "plain"):
            delete_all(self.client, name)
        text = {"type": "text", "analyzer": "english"}
        mappings = {"properties": {"title": text, "text": text}}
        self.client.indices.create(index=INDEX, mappings=mappings)
        helpers.bulk(self.client, ({"_index": INDEX, "_source": each} for each in sources))
        self.client.indices.flush(index=INDEX)
        self.client.indices.refresh(index=INDEX)
        eventually(lambda: not self.stats()["merges"]["current"], 600)

    def timed(self, name: str, *arguments: str) -> float:
        """A whole process, start-up included."""
        started, (server, ours) = time.monotonic(), self.processor_seconds()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        subprocess.run([*COMMAND, *arguments], env=os.environ | self.stack.env, check=True, **quiet)
        seconds, after = time.monotonic() - started, self.processor_seconds()
        print(
            f"{name:<18} {seconds:7.1f} s {self.documents / seconds:8,.0f} documents/s   "
            f"CPU seconds: {after[1] - ours:.1f} ours, {after[0] - server:.1f} the server's"
        )
        return seconds

    def processor_seconds(self) -> tuple[float, float]:
        java = self.server.process()
        assert java
        living = (p for p in psutil.Process().children(recursive=True) if p != java)
        ended = resource.getrusage(resource.RUSAGE_CHILDREN)
        ours = ended.ru_utime + ended.ru_stime + sum(sum(p.cpu_times()[:2]) for p in living)
        return sum(java.cpu_times()[:2]), ours

    def enriched(self) -> int:
        query = {"exists": {"field": "index_terms.hash"}}
        return int(self.client.count(index=COPY, query=query, ignore_unavailable=True)["count"])

    def stats(self, name: str = "*") -> dict[str, dict[str, int]]:
        return dict(self.client.indices.stats(index=name)["_all"]["primaries"])

    def size(self, name: str) -> int:
        return self.stats(name)["store"]["size_in_bytes"]

    def writes(self) -> int:
        return self.stats()["indexing"]["index_total"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"Any of {', '.join(PARTS)}. All by default.")
    parser.add_argument("--documents", type=int, default=100_000)
    parser.add_argument(
        "--corpus", type=Path, default=CORPUS, help="JSON Lines with title and text, repeated."
    )
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Unwinding stops the servers.
    if not arguments.corpus.exists() or set(arguments.parts) - set(PARTS):
        parser.error(f"name parts among {', '.join(PARTS)}, and a --corpus that exists")
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # They would pin a slower kernel.
        os.environ.pop(variable, None)
    Extractor().load()  # No timing should include a download.
    with (
        private(OpenSearch) as server,
        private(Redis) as redis,
        tempfile.TemporaryDirectory() as logs,
    ):
        stack = Stack(server.url, redis.url, logs)
        bench = Bench(server, stack, arguments.corpus, arguments.documents)
        for part in arguments.parts or PARTS:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
