import base64
import json
import os
from pathlib import Path
from threading import Thread

import pytest
from elastic_transport import Urllib3HttpNode

from indexer.changes import feed
from indexer.cluster.copies import enriched_indices
from indexer.core.retries import Backoff
from indexer.enrichment import follower
from indexer.enrichment.choices import Choices
from indexer.enrichment.reindex import reindex
from indexer.queueing import consumer, dispatcher, learner, watcher
from indexer.queueing.broker import PREFIX, QUEUES, Broker
from indexer.queueing.watcher import Watcher
from tests.conftest import delete_all
from tests.indexing.stack import Stack

SABOTAGE = """
import os, signal, sys

if "celery" in " ".join(sys.orig_argv) or "--multiprocessing-fork" in sys.orig_argv:
    from indexer.extraction.stages import Stages

    extract = Stages.extract

    def sabotaged(self, documents, *others, **named):
        if any("POISON" in document.text for document in documents):
            os.kill(os.getpid(), signal.SIGKILL)
        if any("HANG" in document.text for document in documents):
            signal.pause()
        return extract(self, documents, *others, **named)

    Stages.extract = sabotaged
"""


class Documents:
    """Plain access to the test's index, as an application would have."""

    def __init__(self, client, index):
        self.client, self.index, self.copy = client, index, f"enriched-{index}"
        self.destination = self.copy
        """Where `terms`, `keys` and `enriched` look."""

    def run(self, name=None, **choices):
        """Run `reindex` in this process, and return the outcomes that occurred."""
        return +reindex(self.client, name or self.index, Choices(**choices))

    def settings(self, name=None):
        return enriched_indices(self.client, name or self.index)[1][-1].settings

    def copied(self, name=None):
        """The id and text of every document that a search of the copy finds."""
        found = self.client.search(index=name or self.copy, size=10_000)["hits"]["hits"]
        return sorted((hit["_id"], hit["_source"].get("text")) for hit in found)

    def mark_as_format_1(self):
        """Leave the index as the first release did before its first write."""
        meta = json.loads((Path(__file__).parents[1] / "format1/index.json").read_text())
        stored = meta["mappings"]["_meta"]["keyphrase_indexer"] | {"fields": ["text"]}
        stored["options"] |= {"top": 10, "blocked": [], "synonyms": []}
        terms = {"index_terms": meta["mappings"]["properties"]["index_terms"]}
        self.client.indices.put_mapping(
            index=self.index, meta={"keyphrase_indexer": stored}, properties=terms
        )
        self.destination = self.index

    def create(self, settings=None, **mappings):
        properties = {"text": {"type": "text"}, **mappings.pop("properties", {})}
        self.client.indices.create(
            index=self.index,
            settings={"number_of_replicas": 0, **(settings or {})},
            mappings={"properties": properties, **mappings},
        )

    def put(self, id, text, **options):
        source = {"text": text} if isinstance(text, str) and text[:1] != "{" else text
        self.client.index(**{"index": self.index, "id": id, "document": source, **options})

    def fill(self, count, text="Coral reef number {} suffers from ocean warming."):
        lines = [({"index": {"_id": n}}, {"text": text.format(n)}) for n in range(count)]
        operations = [line for pair in lines for line in pair]
        assert not self.client.bulk(index=self.index, operations=operations)["errors"]

    def get(self, id, **options):
        options = {"index": self.index, "id": id, **options}
        return self.client.options(ignore_status=404).get(**options).body

    def terms(self, id, **options):
        found = self.get(id, **{"index": self.destination, **options})
        return found.get("_source", {}).get("index_terms") or {}

    def keys(self, id, **options):
        return " | ".join(self.terms(id, **options).get("key", []))

    def enriched(self):
        where = {"index": self.destination, "ignore_unavailable": True}
        self.client.indices.refresh(**where)
        return self.client.count(**where, query={"exists": {"field": "index_terms.key"}})["count"]

    def state(self):
        """Changes with any write to a document, the mapping, a setting or an alias."""
        stats = self.client.indices.stats(index=self.index, level="shards")["indices"]
        shards = [copies[0] for each in stats.values() for copies in each["shards"].values()]
        described = self.client.indices.get(index=self.index).body
        return sum(shard["seq_no"]["max_seq_no"] for shard in shards), json.dumps(
            described, sort_keys=True
        )


@pytest.fixture
def docs(client, index):
    return Documents(client, index)


@pytest.fixture
def pipeline(client, index):
    """An ingest pipeline that counts its runs in each document."""
    script = {"source": "ctx.runs = (ctx.runs ?: 0) + 1"}
    client.ingest.put_pipeline(id=index, processors=[{"script": script}])
    yield index
    delete_all(client, index)
    client.ingest.delete_pipeline(id=index)


@pytest.fixture
def template(client, index):
    """Call it to put an index template that lasts as long as the test."""
    yield lambda **body: client.indices.put_index_template(name=index, **body)
    delete_all(client, index)
    client.indices.delete_index_template(name=index)


@pytest.fixture
def intercept(monkeypatch):
    """`intercept("_bulk", act)` calls `act(body)` just before the next request of that kind.

    The kind is one or more words that must all be in the request's address or body.
    That puts an application's write exactly into a race. If `act` returns a pair, it is the status
    and JSON that this process gets in place of the server's answer.
    """
    waiting = []
    perform = Urllib3HttpNode.perform_request

    def intercepted(node, method, target, body=None, **options):
        if waiting and all(part in f"{target} {body}" for part in waiting[0][0].split()):
            act, later = waiting[0][1], waiting[1:]
            waiting.clear()  # What `act` itself sends goes straight through.
            answer = act(body)
            waiting.extend(later)
            if isinstance(answer, tuple):
                response = perform(node, "GET", "/")
                response.meta.status = answer[0]
                return response._replace(body=json.dumps(answer[1]).encode())
        return perform(node, method, target, body, **options)

    monkeypatch.setattr(Urllib3HttpNode, "perform_request", intercepted)
    yield lambda kind, act: waiting.append((kind, act))
    assert not waiting, "the request never came"


@pytest.fixture
def poisoned(tmp_path):
    """An environment in which extracting POISON kills the process, and HANG stalls it."""
    (tmp_path / "sitecustomize.py").write_text(SABOTAGE)
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(tmp_path), os.getenv("PYTHONPATH")]))}


@pytest.fixture
def stack(server_url, own_broker, tmp_path, index):
    """It asks for `index` so that its watchers are stopped before the indices are deleted."""
    with Stack(server_url, own_broker.url, tmp_path) as running:
        yield running
        print(running.log.read_text() if running.log.exists() else "")


class AwaitedThread(Thread):
    """Ends within the step that starts it, so topics arrive at a known step of the same test."""

    def start(self):
        super().start()
        self.join()


class Queue:
    """A real watcher and Redis, a step at a time, with this process as the worker."""

    def __init__(self, client, broker):
        self.client, self.broker = client, broker

    def watch(self, name, **request):
        return Watcher(self.client, self.broker, [name], Choices(enabled=None, **request))

    def length(self, lane):
        return self.broker.redis.llen(PREFIX + QUEUES[lane])

    def take(self):
        if found := self.broker.redis.brpop([PREFIX + name for name in QUEUES.values()], 0.01):
            envelope = json.loads(found[1])
            return json.loads(base64.b64decode(envelope["body"]))[0][0], envelope["headers"]["id"]
        return None

    def drain(self, watching):
        """Work until a step sends nothing. Returns the number of messages."""
        for taken in range(1000):
            watching.step()
            if not (message := self.take()):
                return taken
            consumer.consume(*message)
        raise AssertionError("the work never ends")


@pytest.fixture
def queue(client, own_broker, monkeypatch):
    broker = Broker(own_broker.url)
    monkeypatch.setattr(consumer, "_client", lambda: client)
    monkeypatch.setattr(consumer, "_broker", lambda: broker)
    monkeypatch.setattr(dispatcher, "GRACE", 0)
    monkeypatch.setattr(follower, "SWEEP_GAP", 0)
    monkeypatch.setattr(follower, "SWEEP_SLICE", 60)
    monkeypatch.setattr(learner, "Thread", AwaitedThread)
    monkeypatch.setattr(watcher, "BACKOFF", Backoff(0))
    monkeypatch.setitem(feed.BATCH_DOCUMENTS, "static", 10)
    return Queue(client, broker)
