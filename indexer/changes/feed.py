"""The change feed: every write gives its document the shard's next sequence number.

So the changes of a shard are an interval of numbers, whichever client wrote them and however. A
query for documents without terms would miss those whose text was updated under the old terms.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass
from typing import Any

from elasticsearch import Elasticsearch

from indexer.changes import intervals
from indexer.changes.intervals import Interval
from indexer.cluster.catalog import Index
from indexer.cluster.errors import Outdated, server_errors
from indexer.cluster.settings import IndexSettings
from indexer.core.errors import Unavailable

# A batch should take about a second: long enough to hide the requests, and short enough that a
# new document never waits long for a worker.
BATCH_DOCUMENTS = {"static": 200, "contextual": 128, "elmo": 32}
BATCH_BYTES = 250_000
"""As stored on disk."""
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
    """Documents a range."""


@dataclass(frozen=True)
class Range:
    """A unit of work: the changes of one shard in `after < _seq_no <= until`."""

    index: str
    uuid: str
    epoch: str
    """Of the settings that the range was planned under."""
    shard: int
    history: str
    after: int
    until: int

    @property
    def interval(self) -> Interval:
        return self.after, self.until

    @property
    def id(self) -> str:
        return hashlib.sha256(repr(astuple(self)).encode()).hexdigest()[:20]


class Feed:
    """Cuts one index's changes into ranges, and makes them searchable first."""

    def __init__(self, client: Elasticsearch, index: Index, settings: IndexSettings) -> None:
        self.client, self.index, self.settings = client, index, settings
        self._shards: list[Shard] = []
        self._visible: dict[tuple[int, str], int] = {}

    @server_errors()
    def shards(self) -> list[Shard]:
        """Where each shard stands now. One without a running primary is left out."""
        stats = self.client.indices.stats(
            index=self.index.name, metric="docs,store", level="shards"
        )
        found = stats["indices"].get(self.index.name, {})
        if found.get("uuid", self.index.uuid) != self.index.uuid:
            raise Outdated(f"{self.index.name} was deleted and created again: run it again.")
        self._shards = [
            self._shard(int(number), copy)
            for number, copies in found.get("shards", {}).items()
            for copy in copies
            if copy["routing"]["primary"] and copy["routing"]["state"] != "INITIALIZING"
            if "seq_no" in copy and "commit" in copy
        ]
        return self._shards

    def whole(self) -> list[Shard]:
        """Like `shards`, for a caller that needs them all."""
        if len(shards := self.shards()) < int(self.index.setting("number_of_shards")):
            raise Unavailable(f"A shard of {self.index.name} is not running: see _cluster/health.")
        return shards

    def ranges(self, shard: Shard, wanted: Iterable[Interval]) -> Iterator[Range]:
        """Ranges of up to a batch of documents that cover `wanted`, newest first."""
        identity = (self.index.name, self.index.uuid, self.settings.epoch)
        for after, until in intervals.bridged(wanted, shard.batch):
            self._reveal(shard, until)
            while until > after:
                start = self._batch_start(shard, after, until)
                yield Range(*identity, shard.number, shard.history, start, until)
                until = start

    def count(self, shard: Shard, wanted: Sequence[Interval]) -> int:
        """The documents in `wanted`; a few more if it is in very many pieces."""
        if not wanted:
            return 0
        self._reveal(shard, wanted[-1][1])
        if len(wanted) > MAX_CLAUSES:
            wanted = [*wanted[:MAX_CLAUSES], (wanted[MAX_CLAUSES][0], wanted[-1][1])]
        found = search(self.client, self.index, shard.number, wanted, size=0, track_total_hits=True)
        return int(found["hits"]["total"]["value"])

    def _shard(self, number: int, stats: dict[str, Any]) -> Shard:
        history = stats["commit"]["user_data"]["history_uuid"]
        if self.index.setting("translog.durability").lower() == "async":
            # A crash can lose acknowledged writes here, and the next primary reuses their numbers.
            history += f"/{stats['retention_leases']['primary_term']}"
        documents = stats["docs"]["count"] + stats["docs"]["deleted"]
        size = stats["store"]["size_in_bytes"] / documents if documents else 0
        batch = min(BATCH_DOCUMENTS[self.settings.options.encoder], BATCH_BYTES // (size + 1))
        batch = max(1, min(int(batch), page_limit(self.index) - 1))
        seq_no = stats["seq_no"]
        return Shard(number, history, seq_no["global_checkpoint"], seq_no["max_seq_no"], batch)

    @server_errors()
    def _reveal(self, shard: Shard, until: int) -> None:
        """A refresh that starts after a checkpoint was read makes all up to it searchable."""
        if until > self._visible.get((shard.number, shard.history), -1):
            if self.client.indices.refresh(index=self.index.name)["_shards"]["failed"]:
                raise Unavailable(f"A shard of {self.index.name} failed to refresh.")
            self._visible = {(each.number, each.history): each.checkpoint for each in self._shards}

    def _batch_start(self, shard: Shard, after: int, until: int) -> int:
        """Overwritten and deleted documents leave numbers unused, so look ever further back."""
        reach = 2 * shard.batch
        while until - after > shard.batch:
            window = [(max(after, until - reach), until)]
            first_too_many = {"from_": shard.batch, "size": 1, "sort": [{"_seq_no": "desc"}]}
            found = search(
                self.client, self.index, shard.number, window, **first_too_many, source=False
            )
            if hits := found["hits"]["hits"]:
                return int(hits[0]["sort"][0])
            if until - reach <= after:
                break
            reach *= 8
        return after


def page_limit(index: Index) -> int:
    return int(index.setting("max_result_window", "10000"))


@server_errors()
def search(
    client: Elasticsearch, index: Index, shard: int, within: Sequence[Interval], **options: Any
) -> Any:
    """Search intervals of one shard. A partial answer is refused, as it would hide changes."""
    preference = f"_shards:{shard}"
    if index.setting("replication.type") == "SEGMENT":
        preference += "|_primary"  # Such replicas trail a refresh.
    clauses = [{"range": {"_seq_no": {"gt": after, "lte": until}}} for after, until in within]
    found = client.search(
        index=index.name,
        query={"bool": {"filter": {"bool": {"should": clauses}}}},
        preference=preference,
        allow_partial_search_results=False,
        **{"track_total_hits": False, **options},
    ).body
    if found["timed_out"] or found["_shards"]["successful"] != 1:
        raise Unavailable(f"Shard {shard} of {index.name} gave a partial answer.")
    return found
