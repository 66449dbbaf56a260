"""Keeps a new index equal to a live one: same documents, same routing, same versions."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

from elasticsearch import Elasticsearch

from indexer.changes import feed, intervals
from indexer.changes.feed import Feed, Shard
from indexer.changes.intervals import Interval
from indexer.cluster import stored
from indexer.cluster.catalog import Index, describe
from indexer.cluster.errors import explain, reason_of, server_errors
from indexer.cluster.settings import IndexSettings
from indexer.cluster.stored import Stored
from indexer.core.errors import IndexerError, Unavailable
from indexer.core.printing import printable
from indexer.enrichment.reindex import Report
from indexer.rebuild.ledger import CopiedDocuments
from indexer.sinks.definition import Definition

PAGE = 2000
COPY_SECONDS = 600
MIN_BUCKET_WIDTH = 32
BUCKETS = 5000
"""A shard's histogram starts with at most this many, well under what a server allows."""


class Mirror:
    def __init__(
        self,
        client: Elasticsearch,
        old: Index,
        new: Index,
        settings: IndexSettings,
        plan: Definition,
    ) -> None:
        self.client, self.old, self.new, self._plan = client, old, new, plan
        self._feed = Feed(client, old, settings)
        shards = self._feed.whole()
        self._histories = {shard.number: shard.history for shard in shards}
        self._cursors = dict.fromkeys(self._histories, -1)
        highest = max(shard.highest for shard in shards)
        self._ledger = CopiedDocuments(max(MIN_BUCKET_WIDTH, highest // BUCKETS))

    @server_errors()
    def catch_up(self, report: Report = lambda done, total: None, *, blocked: bool = False) -> int:
        """Apply the changes since the last call and count them. A failed call may be repeated."""
        shards = self._feed.whole()
        if any(shard.history != self._histories[shard.number] for shard in shards):
            raise IndexerError(f"{self.old.name} was restored during the rebuild: run it again.")
        if blocked:
            # The block has waited for every write, but a checkpoint may take seconds to follow.
            shards = [dataclasses.replace(shard, checkpoint=shard.highest) for shard in shards]
        moved = [shard for shard in shards if shard.checkpoint > self._cursors[shard.number]]
        news = {shard: [(self._cursors[shard.number], shard.checkpoint)] for shard in moved}
        total, done = sum(self._feed.count(*each) for each in news.items()), 0
        self._follow_mapping()
        for shard, interval in news.items():
            for hits in self._pages(shard, interval, version=True):
                documents = [_listed(hit) for hit in hits]
                self._ledger.add(shard.number, documents)
                self._copy(documents, shard)
                report(done := done + len(documents), total)
            done += self._follow_deletes(shard)
            self._cursors[shard.number] = shard.checkpoint
        return done

    @server_errors()
    def verify(self) -> int:
        """The number of documents, which must be the same on both sides."""
        self.client.indices.refresh(index=self.new.name)
        old, new = (self.client.count(index=each.name) for each in (self.old, self.new))
        if old["count"] != new["count"] or old["_shards"]["failed"] or new["_shards"]["failed"]:
            raise IndexerError(
                f"The copy has {new['count']:,} documents and the original {old['count']:,}. "
                "If documents share an id under different routing, keep the number of shards."
            )
        return int(new["count"])

    def close(self) -> None:
        self._ledger.close()

    def _follow_mapping(self) -> None:
        """A field that the application has added meanwhile must not be guessed from its values."""
        if (now := describe(self.client, self.old.name)[0]).mapping != self.old.mapping:
            fields = self._plan.mappings_from(now)["properties"]
            self.client.indices.put_mapping(index=self.new.name, properties=fields)
            self.old = now

    def _pages(
        self, shard: Shard, within: Sequence[Interval], **options: Any
    ) -> Iterator[list[Any]]:
        size = min(PAGE, feed.page_limit(self.old))
        options |= {"size": size, "sort": ["_seq_no"], "source": False}
        while hits := feed.search(self.client, self.old, shard.number, within, **options)["hits"][
            "hits"
        ]:
            yield hits
            if len(hits) < size:
                return
            options["search_after"] = hits[-1]["sort"]

    def _copy(self, documents: Sequence[Stored], shard: Shard) -> None:
        if not documents or not self._reindex(documents, shard):
            return
        # A document that is deleted and written again can come back with a lower version. The copy
        # accepts that only once it has deleted its own and forgotten doing so.
        held = stored.read_again(self.client, self.new, documents, source=False)
        pairs = zip(documents, held, strict=True)
        self._remember_deletes("-1")
        try:
            self._delete(
                [theirs for theirs, ours in pairs if ours and ours.version > theirs.version]
            )
            if self._reindex(documents, shard):
                raise Unavailable(f"Versions in {self.old.name} are going backwards.")
        finally:
            self._remember_deletes(self.new.setting("gc_deletes") or None)

    def _remember_deletes(self, duration: str | None) -> None:
        self.client.indices.put_settings(index=self.new.name, settings={"gc_deletes": duration})

    def _reindex(self, documents: Sequence[Stored], shard: Shard) -> int:
        """Copy inside the server, and return how many documents were refused for their versions."""
        ids = {"ids": {"values": [document.id for document in documents]}}
        # A refused document makes the status 400, and only the body says which.
        answer = self.client.options(request_timeout=COPY_SECONDS, ignore_status=400).reindex(
            source={"index": self.old.name, "query": ids, "size": shard.batch},
            dest={"index": self.new.name, "version_type": "external_gte", "pipeline": "_none"},
            conflicts="proceed",
        )
        if "error" in answer:
            raise explain(400, answer.body)
        for failure in answer["failures"]:
            if failure.get("status") != 400:
                raise explain(503, {"error": failure.get("cause") or failure.get("reason")})
            raise IndexerError(
                f"The new index refuses document {printable(failure['id'])!r}: "
                f"{reason_of(failure['cause'])}. Change the new mappings or that document."
            )
        return int(answer["version_conflicts"])

    def _follow_deletes(self, shard: Shard) -> int:
        deleted = 0
        for vanished in self._vanished(shard):
            # The rest have been overwritten just now, and the next pass will meet them.
            # Without its source, a document comes without its routing too.
            latest = stored.read_again(self.client, self.old, vanished, source=True)
            pairs = zip(vanished, latest, strict=True)
            gone = [then for then, now in pairs if not now or now.routing != then.routing]
            self._delete(gone)
            # A document that changed its routing may have shared its place with the one deleted.
            others = [n for each in gone for n in self._ledger.namesakes(each) if n != each]
            self._copy(others, shard)
            for document in gone:
                self._ledger.remove(document)
            deleted += len(gone)
        return deleted

    def _vanished(self, shard: Shard) -> Iterator[list[Stored]]:
        """Copied documents whose change is no longer in the feed, a batch at a time."""
        width = self._ledger.bucket_width
        histogram = {"histogram": {"field": "_seq_no", "interval": width, "min_doc_count": 1}}
        everything = [(-1, shard.checkpoint)]
        found = feed.search(
            self.client, self.old, shard.number, everything, size=0, aggs={"live": histogram}
        )
        live = {
            int(b["key"]) // width: b["doc_count"] for b in found["aggregations"]["live"]["buckets"]
        }
        short = [
            n for n, held in self._ledger.buckets[shard.number].items() if held != live.get(n, 0)
        ]
        step = max(1, min(feed.MAX_CLAUSES, PAGE // width))
        for start in range(0, len(short), step):
            within = intervals.union(
                (n * width - 1, (n + 1) * width - 1) for n in short[start:][:step]
            )
            pages = self._pages(shard, within, stored_fields="_none_")
            present = {hit["sort"][0] for hits in pages for hit in hits}
            held = (
                each for interval in within for each in self._ledger.within(shard.number, interval)
            )
            yield [each for each in held if each.seq_no not in present]

    def _delete(self, documents: Sequence[Stored]) -> None:
        if documents:
            actions = [{"delete": document.address} for document in documents]
            for item in self.client.bulk(index=self.new.name, operations=actions)["items"]:
                if "error" in item["delete"]:
                    raise explain(item["delete"]["status"], item["delete"])


def _listed(hit: dict[str, Any]) -> Stored:
    return Stored(hit["_id"], hit.get("_routing"), hit["_version"], hit["sort"][0], 0, None)
