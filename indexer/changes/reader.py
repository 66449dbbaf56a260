"""Reading the documents in an interval of sequence numbers, in pages of bounded size."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from elasticsearch import Elasticsearch, SerializationError

from indexer.changes.feed import BATCH_DOCUMENTS, page_limit, read_shards, search_shard, within
from indexer.changes.intervals import Interval
from indexer.cluster import stored
from indexer.cluster.catalog import Index
from indexer.cluster.errors import InvalidRequest
from indexer.cluster.stored import Stored, from_hit, parse_exactly
from indexer.core.batching import batched
from indexer.core.errors import Unavailable

PAGE_CHARACTERS = 4_000_000
SAMPLE_PAGE, SAMPLE_SHARDS = 50, 3
LISTED_AT_ONCE = max(BATCH_DOCUMENTS.values()) + 1
"""One more than a range holds, so that a single listing shows that it is complete."""
# The server stores no document's size, and holds a whole answer in memory. This script makes it
# load one source at a time and keep only the length.
SIZE_SCRIPT = {"size": {"script": "params._source.values().toString().length()"}}
UNKNOWN_SIZE = PAGE_CHARACTERS // 8
"""What each document counts for on a server that allows no scripts."""
# Elasticsearch 9.2 and later take the first form, and 8.18 to 9.1 the second.
VECTOR_REQUESTS = (
    {"_source": {"exclude_vectors": False}},
    {"fields": ["_inference_fields"], "_source": True},
)


@dataclass(frozen=True)
class ShardReader:
    client: Elasticsearch
    index: Index
    shard: int
    with_vectors: bool = False
    """Also read the stored embeddings, so that a copy neither loses nor recomputes them."""

    def pages(
        self, interval: Interval, *, max_count: int = LISTED_AT_ONCE
    ) -> Iterator[list[Stored]]:
        """Yield the documents whose latest change is in `interval`, oldest first."""
        max_count = min(max_count, page_limit(self.index))
        sizes = self._sizes(interval, max_count)
        for page in batched(
            sizes, max_count=max_count, max_size=PAGE_CHARACTERS, size_of=lambda each: each[1]
        ):
            if documents := self._read([seq_no for seq_no, _ in page]):
                yield documents

    def _sizes(self, interval: Interval, limit: int) -> Iterator[tuple[int, int]]:
        """Yield each document's sequence number and size, listing `limit` of them at a time."""
        after, until = interval
        while after < until:
            body = {"query": within([(after, until)]), "size": limit, "_source": False}
            try:
                hits = self._search({**body, "script_fields": SIZE_SCRIPT})["hits"]["hits"]
            except InvalidRequest:
                hits = self._search(body)["hits"]["hits"]
            for hit in hits:
                yield hit["sort"][0], hit.get("fields", {}).get("size", [UNKNOWN_SIZE])[0]
            after = hits[-1]["sort"][0] if len(hits) == limit else until

    def _read(self, seq_nos: list[int]) -> list[Stored]:
        body = {
            "query": within([(seq_nos[0] - 1, seq_nos[-1])]),
            "size": len(seq_nos),
            "version": True,
            "seq_no_primary_term": True,
        }
        try:
            found = self._search_sources(body)
        except Unavailable as error:
            # The server accepts comments in a document, and sends them back in its answer.
            if not isinstance(error.__cause__, SerializationError):
                raise
            if len(seq_nos) > 1:
                return [document for seq_no in seq_nos for document in self._read([seq_no])]
            # A filter makes the server parse the source and print it again, without comments.
            hits = parse_exactly(self._search({**body, "_source": ["*"]}))["hits"]["hits"]
            return [from_hit(hit)._replace(is_verbatim=False) for hit in hits]
        return [from_hit(hit) for hit in parse_exactly(found)["hits"]["hits"]]

    def _search_sources(self, body: dict[str, Any]) -> Any:
        if self.with_vectors and self.index.vector_types - {"knn_vector"}:
            for request in VECTOR_REQUESTS:
                with suppress(InvalidRequest):
                    return self._search({**body, **request})
        return self._search(body)

    def _search(self, body: dict[str, Any]) -> Any:
        # Not even `_seq_no` is mapped before an index's first document.
        oldest_first = [{"_seq_no": {"unmapped_type": "long"}}]
        return search_shard(self.client, self.index, self.shard, {**body, "sort": oldest_first})


def sample(client: Elasticsearch, index: Index) -> list[Stored]:
    """A few documents from each end of the history of an index's first few shards with any."""
    shards = [shard for shard in read_shards(client, index) if shard.highest >= 0]
    if shards:
        stored.refresh(client, index)
    found: dict[tuple[int, int], Stored] = {}
    for shard in shards:
        reader = ShardReader(client, index, shard.number)
        for after in {-1, max(-1, shard.highest - SAMPLE_PAGE)}:
            page = next(reader.pages((after, shard.highest), max_count=SAMPLE_PAGE), [])
            found |= {(shard.number, document.seq_no): document for document in page}
        if len({number for number, _ in found}) == SAMPLE_SHARDS:
            break
    return list(found.values())


def random_share(client: Elasticsearch, index: Index, share: float) -> Iterator[Stored]:
    """About this share of an index's documents, and the same ones while it does not change."""
    if share < 1:
        chance = {"random_score": {"seed": 1, "field": "_seq_no"}, "boost_mode": "replace"}
        filters = [{"function_score": {**chance, "min_score": 1 - share}}]
        filters += [json.loads(index.filter)] if index.filter else []
        index = replace(index, filter=json.dumps({"bool": {"filter": filters}}))
    for shard in read_shards(client, index):
        for page in ShardReader(client, index, shard.number).pages((-1, shard.highest)):
            yield from page
