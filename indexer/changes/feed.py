"""The change feed: every write gives its document the shard's next sequence number.

So the changes of a shard are an interval of numbers, whichever client wrote them and however. A
query for documents without terms would miss those whose text was updated under the old terms.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from elasticsearch import Elasticsearch

from indexer.changes import intervals
from indexer.changes.intervals import Interval
from indexer.cluster import stored
from indexer.cluster.catalog import Index
from indexer.cluster.errors import Outdated, server_errors
from indexer.cluster.routes import Route, progress_key
from indexer.core.errors import Unavailable

# A batch should take about a second: long enough to hide the requests, and short enough that a
# new document never waits long for a worker.
BATCH_DOCUMENTS = {"static": 1000, "contextual": 128, "elmo": 32}
BATCH_BYTES = 1_500_000
"""The size of a batch as stored on disk, estimated from the shard's average document."""
MAX_CLAUSES = 500


@dataclass(frozen=True)
class Shard:
    number: int
    history: str
    """Changes when sequence numbers may have been given out again, as after a restore."""
    checkpoint: int
    """Every copy of the shard has every change up to this one."""
    highest: int
    batch: int
    """The most documents in one range."""
    documents: int = 0


@dataclass(frozen=True)
class Range:
    """A unit of work: the changes of one source shard in `after < _seq_no <= until`."""

    index: str
    """The destination, whose settings name the source."""
    uuid: str
    epoch: str
    """The epoch of the settings that the range was planned under."""
    shard: int
    history: str
    after: int
    until: int
    filter: str = ""
    """The filter of the source's alias, as JSON."""

    @property
    def interval(self) -> Interval:
        return self.after, self.until

    @property
    def route_key(self) -> str:
        return progress_key(self.uuid, self.filter)

    @property
    def id(self) -> str:
        return hashlib.sha256(repr(tuple(self.to_json().values())).encode()).hexdigest()[:20]

    def to_json(self) -> dict[str, Any]:
        """Without a filter, a range has the same fields and id as in format 1."""
        return {name: value for name, value in vars(self).items() if name != "filter" or value}


class Feed:
    """Cuts the changes of a route's source into ranges, and makes them searchable first."""

    def __init__(self, client: Elasticsearch, route: Route) -> None:
        self.client, self.route = client, route
        self._shards: list[Shard] = []
        self._visible: dict[tuple[int, str], int] = {}

    @property
    def source(self) -> Index:
        return self.route.source

    def shards(self, *, require_all: bool = False) -> list[Shard]:
        """Like `read_shards`, but raises `Outdated` if a copy's source has a new history."""
        settings = self.route.settings
        batch = BATCH_DOCUMENTS[settings.options.encoder]
        self._shards = read_shards(self.client, self.source, batch=batch, require_all=require_all)
        if (of := settings.copy_of) and any(
            s.history != of.histories[s.number] for s in self._shards
        ):
            raise Outdated(f"{self.source.name} was restored or has lost changes: run it again.")
        return self._shards

    def ranges(self, shard: Shard, wanted: Iterable[Interval]) -> Iterator[Range]:
        """Ranges of up to a batch of documents that cover `wanted`, newest first."""
        destination = self.route.destination
        identity = (destination.name, destination.uuid, self.route.settings.epoch)
        for after, until in intervals.bridged(wanted, shard.batch):
            self.reveal(shard, until)
            while until > after:
                start = self._batch_start(shard, after, until)
                yield Range(
                    *identity, shard.number, shard.history, start, until, self.source.filter
                )
                until = start

    def count(self, shard: Shard, wanted: Sequence[Interval]) -> int:
        """The number of documents in `wanted`, or a few more if it is in very many pieces."""
        if not wanted:
            return 0
        self.reveal(shard, wanted[-1][1])
        if len(wanted) > MAX_CLAUSES:
            wanted = [*wanted[:MAX_CLAUSES], (wanted[MAX_CLAUSES][0], wanted[-1][1])]
        body = {"query": within(wanted), "size": 0, "track_total_hits": True}
        found = search_shard(self.client, self.source, shard.number, body)
        return int(found["hits"]["total"]["value"])

    def reveal(self, shard: Shard, until: int) -> None:
        """Make changes searchable. A refresh shows all up to any checkpoint read before it."""
        if until > self._visible.get((shard.number, shard.history), -1):
            stored.refresh(self.client, self.source)
            self._visible = {(each.number, each.history): each.checkpoint for each in self._shards}

    def _batch_start(self, shard: Shard, after: int, until: int) -> int:
        """Find where a full batch that ends at `until` starts.

        Overwritten and deleted documents leave numbers unused, so the search widens until it does.
        """
        reach = 2 * shard.batch
        first_too_many = {"from": shard.batch, "size": 1, "sort": [{"_seq_no": "desc"}]}
        while until - after > shard.batch:
            query = within([(max(after, until - reach), until)])
            body = {"query": query, "_source": False, **first_too_many}
            if hits := search_shard(self.client, self.source, shard.number, body)["hits"]["hits"]:
                return int(hits[0]["sort"][0])
            if until - reach <= after:
                break
            reach *= 8
        return after


@server_errors()
def read_shards(
    client: Elasticsearch, index: Index, *, batch: int = 1, require_all: bool = True
) -> list[Shard]:
    """The state of each shard that has a running primary. `batch` caps the size of their ranges."""
    stats = client.indices.stats(index=index.name, metric="docs,store", level="shards")
    found = stats["indices"].get(index.name, {})
    if found.get("uuid", index.uuid) != index.uuid:
        raise Outdated(f"{index.name} was deleted and created again: run it again.")
    shards = [
        _shard(index, int(number), copy, copies, batch)
        for number, copies in sorted(found.get("shards", {}).items(), key=lambda s: int(s[0]))
        for copy in copies
        if copy["routing"]["primary"] and copy["routing"]["state"] != "INITIALIZING"
        if "seq_no" in copy and "commit" in copy
    ]
    if require_all and len(shards) < int(index.setting("number_of_shards")):
        raise Unavailable(f"A shard of {index.name} is not running: see _cluster/health.")
    return shards


def _shard(index: Index, number: int, stats: Any, copies: Sequence[Any], batch: int) -> Shard:
    history = stats["commit"]["user_data"]["history_uuid"]
    checkpoint = stats["seq_no"]["global_checkpoint"]
    if index.setting("translog.durability").lower() == "async":
        # A crash can lose acknowledged writes here, and the next primary reuses their numbers.
        history += f"/{stats['retention_leases']['primary_term']}"
        # The global checkpoint follows the copies' own only every 30 s once writes have stopped.
        checkpoint = max(
            checkpoint, min(c.get("seq_no", {}).get("local_checkpoint", -1) for c in copies)
        )
    documents = stats["docs"]["count"] + stats["docs"]["deleted"]
    size = stats["store"]["size_in_bytes"] / documents if documents else 0
    batch = max(1, min(batch, int(BATCH_BYTES // (size + 1)), page_limit(index) - 1))
    return Shard(
        number, history, checkpoint, stats["seq_no"]["max_seq_no"], batch, stats["docs"]["count"]
    )


def page_limit(index: Index) -> int:
    return int(index.setting("max_result_window", "10000"))


def within(wanted: Iterable[Interval], field: str = "_seq_no") -> dict[str, Any]:
    """The query for the documents whose sequence number is in one of the intervals."""
    clauses = [{"range": {field: {"gt": after, "lte": until}}} for after, until in wanted]
    return {"bool": {"should": clauses, "minimum_should_match": 1}}


def search_shard(client: Elasticsearch, index: Index, shard: int, body: dict[str, Any]) -> Any:
    preference = f"_shards:{shard}"
    if index.setting("replication.type") == "SEGMENT":
        preference += "|_primary"  # Such replicas lag behind a refresh.
    return stored.search(client, index, body, preference=preference)
