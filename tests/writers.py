"""Four applications that write to an index at once, and keep their own record of what it holds.

    writers = Writers(client, index, documents=400)
    writers.create_index()
    writers.load()
    with writers:
        ...  # Whatever must not harm them.
    assert writers.audit() == Audit()

Like any application, they try again after an outage or a write block.
"""

import json
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from decimal import Decimal

import simplejson
from elastic_transport import TransportError
from elasticsearch import ApiError

from indexer.cluster.catalog import describe
from indexer.cluster.copies import enriched_indices

KINDS = ("overwrite", "update", "modify", "external")
TARGET = "index_terms"
QUALITIES = [
    "coastal",
    "digital",
    "urban",
    "solar",
    "marine",
    "neural",
    "polar",
    "thermal",
    "rural",
    "optical",
]
MATTERS = [
    "copper",
    "wheat",
    "glacier",
    "harbour",
    "enzyme",
    "turbine",
    "orchard",
    "satellite",
    "railway",
    "fabric",
]
THINGS = [
    "market",
    "sensor",
    "network",
    "survey",
    "engine",
    "archive",
    "reactor",
    "treaty",
    "pipeline",
    "museum",
]
MAPPING = {
    "dynamic": "strict",
    "_routing": {"required": True},
    "properties": {
        "title": {"type": "text"},
        "text": {"type": "text"},
        "revision": {"type": "long"},
        "price": {"type": "double"},
    },
}


def prose(chance, sentences=2):
    def topic():
        return " ".join(map(chance.choice, (QUALITIES, MATTERS, THINGS)))

    return " ".join(f"The {topic()} depends on the {topic()}." for _ in range(sentences))


def exactly(answer):
    return json.loads(answer.body.raw, parse_float=Decimal)


@dataclass
class Audit:
    """The ids at fault, by kind of fault."""

    stale: list = field(default_factory=list)
    """The terms are missing, or are not those of the latest text."""
    lost: list = field(default_factory=list)
    """The document is missing, or a field is not what was last written."""
    resurrected: list = field(default_factory=list)
    rejected: list = field(default_factory=list)
    versions: list = field(default_factory=list)
    """The version is not the one that the application set."""
    touched: list = field(default_factory=list)
    """Signs of any operation on a source that should only have been read."""


class Writers:
    def __init__(self, client, index, *, documents=400, seed=0, pause=0.01, in_place=False):
        self.client, self.index = client.options(max_retries=0), index
        self.seed, self.pause, self.in_place = seed, pause, in_place
        self.accepted = Counter()
        """How many of the writers' operations the server has, or may have, accepted."""
        self.ids = {kind: [f"{kind}-{n}" for n in range(documents // 4)] for kind in KINDS}
        self.record = {}
        """The source of each document that should exist."""
        self.revisions = Counter()
        self.operations = Counter()
        self.longest_wait = 0.0
        """The most seconds that a write spent being tried again."""
        self.seen = Audit()
        """Faults that the writers met as they worked, which a later write may have covered up."""
        self._stopping = threading.Event()

    def create_index(self, name=None, **options):
        settings = {"number_of_shards": 3, "number_of_replicas": 0}
        self.client.indices.create(
            index=name or self.index, settings=settings, mappings=MAPPING, **options
        )

    def load(self):
        self._load([id for each in self.ids.values() for id in each])
        self.client.indices.refresh(index=self.index)

    def load_more(self, documents):
        """A bulk load beside the writers, who then write to those documents too."""
        more = {
            kind: [f"{kind}-{len(ids) + n}" for n in range(documents // 4)]
            for kind, ids in self.ids.items()
        }
        self._load([id for each in more.values() for id in each])
        for kind, ids in more.items():
            self.ids[kind] += ids

    def _load(self, ids):
        chance = random.Random(f"{self.seed} {ids[:1]}")
        for start in range(0, len(ids), 1000):
            lines = []
            for id in ids[start : start + 1000]:
                self.record[id] = self._fresh(id, chance)
                action = {"_id": id, "routing": routing(id), **self._version(id)}
                lines += [{"index": action}, simplejson.dumps(self.record[id])]
            assert not self.client.bulk(index=self.index, operations=lines)["errors"]
            self.accepted["load"] += len(lines) // 2

    def __enter__(self):
        self._stopping.clear()
        self._threads = ThreadPoolExecutor(len(KINDS))
        self._runs = [self._threads.submit(self._run, kind) for kind in KINDS]
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._threads.shutdown()
        for run in self._runs:
            run.result()

    def audit(self, *, terms=True):
        """Compare the index with the record, and its terms with a new extraction."""
        audit = Audit(**{kind: list(ids) for kind, ids in vars(self.seen).items()})
        enriched, indices = enriched_indices(self.client, self.index)
        for name in dict.fromkeys((self.index, enriched)):
            hits = self._everything(name)
            audit.resurrected += [id for id in hits if id not in self.record]
            for id, source in self.record.items():
                if id not in hits or without_terms(hits[id]["_source"]) != source:
                    audit.lost.append(id)
                elif (
                    name == self.index
                    and self._version(id).get("version", (v := hits[id]["_version"])) != v
                ):
                    audit.versions.append(id)
        if not self.in_place:
            audit.touched += self._foreign_operations()
        if terms:
            from indexer import Document, Extractor

            ids = [id for id in self.record if id in hits]
            texts = (Document(self.record[id]["text"], self.record[id]["title"]) for id in ids)
            extractor = Extractor(indices[-1].settings.options, jobs=1)
            for id, phrases in zip(ids, extractor.extract_many(texts), strict=True):
                stored = hits[id]["_source"].get(TARGET) or {}
                if not phrases or stored.get("key") != [each.key for each in phrases]:
                    audit.stale.append(id)
        return audit

    def _foreign_operations(self):
        """Every operation takes a sequence number, so the shards count them for us."""
        [index] = describe(self.client, self.index)
        stats = self.client.indices.stats(index=index.name, level="shards")["indices"][index.name]
        taken = sum(copies[0]["seq_no"]["max_seq_no"] + 1 for copies in stats["shards"].values())
        if taken > self.accepted.total():
            yield f"{taken - self.accepted.total()} operations"
        if index.mapping != MAPPING or index.aliases:
            yield "the mapping or aliases"

    def _everything(self, name):
        self.client.indices.refresh(index=name)
        hits = {}
        page = exactly(self.client.search(index=name, size=2000, scroll="1m", version=True))
        while page["hits"]["hits"]:
            for hit in page["hits"]["hits"]:
                # A second copy, on the wrong shard, counts as a document that should not exist.
                hits[hit["_id"] + " again" * (hit["_id"] in hits)] = hit
            page = exactly(self.client.scroll(scroll_id=page["_scroll_id"], scroll="1m"))
        self.client.clear_scroll(scroll_id=page["_scroll_id"])
        return hits

    def _run(self, kind):
        chance = random.Random(f"{self.seed} {kind} {self.operations[kind]}")
        ids = self.ids[kind]
        while not self._stopping.wait(self.pause):
            # Half of the writes go to a few documents, so that they race with enrichment.
            id = chance.choice(ids[:10] if chance.random() < 0.5 else ids)
            self._verify(id)
            if id not in self.record:
                self._put(id, self._fresh(id, chance))
            elif chance.random() < 0.1:
                self._delete(id)
            elif kind == "update":
                self._update(id, chance)
            elif kind == "modify":
                self._modify(id, chance)
            else:
                self._put(id, self._fresh(id, chance))
            self.operations[kind] += 1
            self.accepted[kind] += 1

    def _fresh(self, id, chance):
        source = {"title": prose(chance, 1), **self._edit(id, chance), "text": prose(chance)}
        if id.startswith(("overwrite", "external")):  # The others' own updates would round it.
            source["price"] = Decimal(f"0.{chance.getrandbits(100)}1")
        return source

    def _edit(self, id, chance):
        self.revisions[id] += 1
        text = {"text": prose(chance)} if chance.random() < 0.7 else {}
        return {"revision": self.revisions[id], **text}

    def _version(self, id):
        external = id.startswith("external")
        kind = "external_gte" if id.endswith(("0", "2", "4")) else "external"
        return {"version": self.revisions[id], "version_type": kind} if external else {}

    def _get(self, id):
        client = self.client.options(ignore_status=404)
        return exactly(self._persist(id, client.get)[0])

    def _verify(self, id):
        found = self._get(id)
        if found["found"] and id not in self.record:
            self.seen.resurrected.append(id)
        elif id in self.record and without_terms(found.get("_source", {})) != self.record[id]:
            self.seen.lost.append(id)

    def _put(self, id, source):
        self._write(id, "index", document=simplejson.dumps(source), **self._version(id))
        self.record[id] = source

    def _delete(self, id):
        self.revisions[id] += 1
        self._write(id, "delete", **self._version(id))
        del self.record[id]

    def _update(self, id, chance):
        edit = self._edit(id, chance)
        if chance.random() < 0.5:
            self._write(id, "update", doc=edit, retry_on_conflict=10)
        elif self._persist(id, self._bulk_update, doc=edit)[0] != 200:
            self.seen.rejected.append(id)
        self.record[id] = self.record[id] | edit

    def _bulk_update(self, *, index, id, routing, doc):
        action = {"update": {"_id": id, "routing": routing, "retry_on_conflict": 10}}
        answer = self.client.bulk(index=index, operations=[action, {"doc": doc}])
        if (status := answer["items"][0]["update"]["status"]) in (403, 429) or status >= 500:
            raise TransportError(f"HTTP {status}")
        return status

    def _modify(self, id, chance):
        """Read, change and write back, old terms and all."""
        edit = self._edit(id, chance)
        found = self._get(id)
        # In place, our write of the terms is a conflict like any other writer's.
        locks = () if self.in_place else ("seq_no", "primary_term")
        condition = {f"if_{name}": found[f"_{name}"] for name in locks}
        self._write(id, "index", document=found.get("_source", {}) | edit, **condition)
        self.record[id] = self.record[id] | edit

    def _write(self, id, method, **options):
        call = getattr(self.client.options(ignore_status=(400, 404, 409)), method)
        answer, in_doubt = self._persist(id, call, **options)
        # A try whose answer was lost may have succeeded, and then stands in the way of the next.
        if answer.meta.status >= 400 and not (in_doubt and answer.meta.status != 400):
            self.seen.rejected.append(id)

    def _persist(self, id, call, **options):
        started, in_doubt = time.monotonic(), False
        while True:
            try:
                return call(index=self.index, id=id, routing=routing(id), **options), in_doubt
            except (ApiError, TransportError) as error:
                in_doubt |= getattr(error, "status_code", None) != 403
                if options and "refused" not in str(getattr(error, "errors", "")):
                    self.accepted[f"in doubt, {id}"] += 1
                time.sleep(0.05)
                self.longest_wait = max(self.longest_wait, time.monotonic() - started)
                if time.monotonic() > started + 180:
                    raise


def routing(id):
    return f"tenant-{int(id.rpartition('-')[2]) % 7}"


def without_terms(source):
    return {name: value for name, value in source.items() if name != TARGET}
