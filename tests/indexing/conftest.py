import json
import os

import pytest
from elastic_transport import Urllib3HttpNode

from tests.indexing.stack import Stack

SABOTAGE = """
import os, signal, sys

if "celery" in " ".join(sys.orig_argv) or "--multiprocessing-fork" in sys.orig_argv:
    from indexer.extraction.stages import Stages

    extract = Stages.extract

    def sabotaged(self, documents):
        if any("POISON" in document.text for document in documents):
            os.kill(os.getpid(), signal.SIGKILL)
        return extract(self, documents)

    Stages.extract = sabotaged
"""


class Documents:
    """Plain access to the test's index, as an application would have."""

    def __init__(self, client, index):
        self.client, self.index = client, index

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
        return self.get(id, **options).get("_source", {}).get("index_terms") or {}

    def keys(self, id, **options):
        return " | ".join(self.terms(id, **options).get("key", []))

    def enriched(self):
        self.client.indices.refresh(index=self.index)
        query = {"exists": {"field": "index_terms.key"}}
        return self.client.count(index=self.index, query=query)["count"]

    def state(self):
        """Changes with any write to a document or to the mapping."""
        stats = self.client.indices.stats(index=self.index, level="shards")["indices"]
        shards = [copies[0] for each in stats.values() for copies in each["shards"].values()]
        mapping = self.client.indices.get_mapping(index=self.index).body
        return sum(shard["seq_no"]["max_seq_no"] for shard in shards), json.dumps(mapping)


@pytest.fixture
def docs(client, index):
    return Documents(client, index)


@pytest.fixture
def intercept(monkeypatch):
    """`intercept("_bulk", act)` calls `act(body)` just before the next request of that kind.

    That puts an application's write exactly into a race. If `act` returns a pair, it is the status
    and JSON that this process gets in place of the server's answer.
    """
    waiting = []
    perform = Urllib3HttpNode.perform_request

    def intercepted(node, method, target, body=None, **options):
        if waiting and waiting[0][0] in target:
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
    """An environment in which a text with POISON in it kills the process that extracts it."""
    (tmp_path / "sitecustomize.py").write_text(SABOTAGE)
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(tmp_path), os.getenv("PYTHONPATH")]))}


@pytest.fixture
def stack(server_url, own_broker, tmp_path):
    with Stack(server_url, own_broker.url, tmp_path) as running:
        yield running
        print(running.log.read_text() if running.log.exists() else "")
