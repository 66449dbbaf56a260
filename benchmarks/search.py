"""The API's latency with facets and feedback, beside a plain match with one terms aggregation.

    python -m benchmarks.search FOLDER... [--documents 100000] [--encoder NAME] [--index NAME]

Folders are in BEIR's layout. Without --index, their texts are mixed into a scratch index of the
given size. Every timed query is new to the server and to the API, and one runs at a time.
"""

import argparse
import os
import random
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx

from indexer.cluster.client import connect
from indexer.core import logs
from indexer.enrichment.pool import LocalPool
from indexer.evaluation.retrieval import scratch_index
from indexer.evaluation.retrieval_data import Dataset
from indexer.reading import Record
from indexer.search import Searcher

COMMAND = [sys.executable, "-m", "indexer"]
WARM_UP = 150
"""Queries that let the server's JVM compile its hot paths."""


def mixed(datasets: Sequence[Dataset], count: int) -> Iterator[Record]:
    """Texts made of the sentences of two real ones, so that no two get the same keyphrases."""
    rng = random.Random(0)
    corpora = [[each for each in dataset.records() if each.fields["text"]] for dataset in datasets]
    for number, corpus in enumerate(rng.choices(corpora, list(map(len, corpora)), k=count)):
        first, second = rng.sample(corpus, 2)
        sentences = re.split(r"(?<=\.) ", f"{first.fields['text']} {second.fields['text']}")
        text = " ".join(rng.sample(sentences, (len(sentences) + 1) // 2))
        fields = {"title": first.fields["title"], "text": text}
        yield first._replace(id=str(number), identity=str(number), fields=fields)


@contextmanager
def served(index: str) -> Iterator[httpx.Client]:
    command = [*COMMAND, "serve", index, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr
            if not (line := process.stderr.readline()).startswith("Serving"):
                sys.exit(line)
            base = f"{line.split()[-1]}/api/indices/{index}"
            with httpx.Client(base_url=base, trust_env=False, timeout=60) as http:
                yield http
        finally:
            process.terminate()


def milliseconds(action: Callable[[str], object], query: str) -> float:
    start = time.perf_counter()
    action(query)
    return 1000 * (time.perf_counter() - start)


def report(name: str, times: Sequence[float]) -> None:
    p95 = statistics.quantiles(times, n=20, method="inclusive")[-1]
    print(f"{name:52}{statistics.median(times):8.1f}{p95:8.1f}")


def measure(searcher: Searcher, http: httpx.Client, queries: list[str], count: int) -> None:
    collection = searcher.collection

    def plain(query: str) -> object:
        return collection.client.search(
            index=collection.name,
            query={"multi_match": {"query": query, "fields": collection.settings.fields}},
            aggs={"keys": {"terms": {"field": collection.field("key"), "size": 20}}},
        )

    def api(query: str) -> object:
        return http.get("search", params={"q": query}).raise_for_status()

    def suggest(typed: str) -> object:
        return http.get("suggest", params={"q": typed}).raise_for_status()

    def command(query: str) -> object:
        arguments = [*COMMAND, "search", collection.name, "--", query]
        return subprocess.run(arguments, check=True, capture_output=True)

    warm_up = min(WARM_UP, len(queries) // 2)
    for query in queries[:warm_up]:
        plain(query), api(query), suggest(query[:4])
    whole = queries[warm_up:][:count]
    short = [" ".join(sorted(query.split(), key=len)[-2:]) for query in whole]
    documents = collection.client.count(index=collection.name)["count"]
    print(f"{f'{documents:,} documents, {len(whole)} queries, in ms':52}{'median':>8}{'p95':>8}")
    for asked in (whole, short):
        length = f"{statistics.fmean(len(query.split()) for query in asked):.0f}-word queries"
        # In turns, so that both meet the same state of the machine.
        times = [(milliseconds(plain, query), milliseconds(api, query)) for query in asked]
        report(f"plain match and one aggregation, {length}", [each[0] for each in times])
        report(f"API with facets and feedback, {length}", [each[1] for each in times])
    report("API suggestions", [milliseconds(suggest, each) for each in {q[:4] for q in short}])
    report("indexer search, as a process", [milliseconds(command, query) for query in short[:10]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--documents", type=int, default=100_000)
    parser.add_argument("--queries", type=int, default=400)
    parser.add_argument("--encoder", default="static", help="contextual adds the stored vectors")
    parser.add_argument("--url", help="the server, if not INDEXER_URL or the local one")
    parser.add_argument("--index", help="an index that has index terms already")
    arguments = parser.parse_args()
    logs.configure()
    if arguments.url:
        os.environ["INDEXER_URL"] = arguments.url
    datasets = [Dataset.load(folder) for folder in arguments.folders]
    queries = sorted({text for dataset in datasets for text in dataset.queries.values()})
    random.Random(0).shuffle(queries)
    with ExitStack() as stack:
        if arguments.index:
            searcher = Searcher(connect(), arguments.index)
        else:
            with LocalPool() as pool:
                records = mixed(datasets, arguments.documents)
                changes = {"encoder": arguments.encoder}
                searcher = stack.enter_context(scratch_index(connect(), records, changes, pool))
        http = stack.enter_context(served(searcher.collection.name))
        measure(searcher, http, queries, arguments.queries)


if __name__ == "__main__":
    main()
