"""Finding deletes, which leave nothing in the feed, by comparing a source shard with its copy.

Each document in the copy records its sequence number in the source. Both sides are summarised as
histograms of those numbers, and only the buckets that differ are looked at more closely. So ids are
read only for documents that have gone.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from elasticsearch import Elasticsearch

from indexer.changes import intervals
from indexer.changes.feed import Shard, page_limit, search_shard, within
from indexer.changes.intervals import Interval
from indexer.cluster import stored
from indexer.cluster.routes import Route
from indexer.cluster.stored import Stored
from indexer.cluster.terms import SEQ_NO_FIELD, SHARD_FIELD
from indexer.core.batching import batched

FAN_OUT = 256
"""How many narrower buckets a bucket is split into at the next level."""
BUCKETS_AT_ONCE = 32
IDS_AT_ONCE = 1000

Histogram = dict[int, tuple[int, float]]
"""For each bucket's first number, the count and the sum of its numbers.

With counts alone, a document that is still to be copied could hide one that was deleted.
"""


class Difference(NamedTuple):
    gone: list[Stored]
    """Documents that only the copy has. Each `seq_no` is the first at which it could come back."""
    missing: list[Interval]
    """Intervals in which the source has documents and the copy has none."""


@dataclass(frozen=True)
class Comparison:
    """Both indices must have been refreshed after `shard` was read."""

    client: Elasticsearch
    route: Route
    shard: Shard

    def differences(self) -> Iterator[Difference]:
        """Yield what differs up to the shard's checkpoint, with a few requests between yields."""
        if self.shard.checkpoint >= 0:
            width = 1
            while width * FAN_OUT <= self.shard.checkpoint:
                width *= FAN_OUT
            yield from self._compare([(-1, self.shard.checkpoint)], width)

    def _compare(self, wanted: Sequence[Interval], width: int) -> Iterator[Difference]:
        held = _histogram(self._search_copy(_histogram_request(wanted, width, SEQ_NO_FIELD)))
        live = _histogram(self._search_source(_histogram_request(wanted, width, "_seq_no")))

        def bucket(start: int) -> Interval:
            return start - 1, min(start + width - 1, self.shard.checkpoint)

        yield Difference([], intervals.union(map(bucket, live.keys() - held.keys())))
        differing = [start for start in held if held[start] != live.get(start)]
        if width > 1:
            for starts in batched(differing, max_count=BUCKETS_AT_ONCE):
                yield from self._compare(intervals.union(map(bucket, starts)), width // FAN_OUT)
        else:
            limit = min(
                IDS_AT_ONCE, page_limit(self.route.source), page_limit(self.route.destination)
            )
            for seq_nos in batched(differing, max_count=limit):
                yield Difference(self._gone(seq_nos), [])

    def _gone(self, seq_nos: list[int]) -> list[Stored]:
        """Of the copied documents with these outdated numbers, those not merely overwritten."""
        listing = {
            "size": len(seq_nos),
            "_source": False,
            "version": True,
            "seq_no_primary_term": True,
        }
        copied = _documents(
            self._search_copy({"query": {"terms": {SEQ_NO_FIELD: seq_nos}}, **listing})
        )
        by_id = {"ids": {"values": [document.id for document in copied]}}
        live = {
            each.id: each for each in _documents(self._search_source({"query": by_id, **listing}))
        }
        # A document whose routing changed may now belong to another shard of the copy.
        return [
            then._replace(seq_no=now.seq_no if now else self.shard.checkpoint + 1)
            for then in copied
            if not (now := live.get(then.id)) or now.routing != then.routing
        ]

    def _search_source(self, body: dict[str, Any]) -> Any:
        return search_shard(self.client, self.route.source, self.shard.number, body)

    def _search_copy(self, body: dict[str, Any]) -> Any:
        query = {"bool": {"filter": [{"term": {SHARD_FIELD: self.shard.number}}, body["query"]]}}
        return stored.search(self.client, self.route.destination, {**body, "query": query})


def _histogram_request(wanted: Sequence[Interval], width: int, field: str) -> dict[str, Any]:
    histogram = {
        "histogram": {"field": field, "interval": width, "min_doc_count": 1},
        "aggs": {"sum": {"sum": {"field": field}}},
    }
    return {"query": within(wanted, field), "size": 0, "aggs": {"numbers": histogram}}


def _histogram(answer: Any) -> Histogram:
    buckets = answer["aggregations"]["numbers"]["buckets"]
    return {int(each["key"]): (each["doc_count"], each["sum"]["value"]) for each in buckets}


def _documents(answer: Any) -> list[Stored]:
    return [stored.from_hit(hit) for hit in answer["hits"]["hits"]]
