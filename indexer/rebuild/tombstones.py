"""Carrying the server's memory of recent deletes over to a rebuilt index.

With external versions, a server refuses a write that is older than a recent delete of the same
document. A new index has seen no deletes, so it would let such a write bring the document back.
"""

import re
import time
from collections.abc import Iterable, Sequence

from elasticsearch import Elasticsearch

from indexer.cluster import stored
from indexer.cluster.catalog import Index
from indexer.cluster.errors import reason_of, server_errors
from indexer.cluster.stored import Stored
from indexer.core.batching import batched
from indexer.sinks import bulk, safety

LONGEST_WAIT = 60
AT_ONCE = 1000
CURRENT_VERSION = re.compile(r"current version \[(\d+)\]")


class Tombstones:
    def __init__(self, client: Elasticsearch, old: Index) -> None:
        self.client, self.old = client, old
        self._window = safety.deletes_remembered(old)
        self._unasked: list[Stored] = []
        self._known: dict[tuple[str, str | None], tuple[float, Stored]] = {}
        """When each delete was found, and the document under that delete's version."""

    def add(self, deleted: Iterable[Stored]) -> None:
        self._unasked += deleted

    @property
    def has_unasked(self) -> bool:
        return bool(self._unasked)

    @server_errors()
    def seconds_to_wait(self) -> float:
        """How long until the old index forgets the deletes from before the rebuild began."""
        stats = self.client.indices.stats(index=self.old.name, metric="indexing")
        has_deletes = stats["_all"]["primaries"]["indexing"]["delete_total"]
        return min(self._window, LONGEST_WAIT) if has_deletes else 0

    def ask(self) -> None:
        """Learn the deletes' versions, which the old index tells only while it is not blocked.

        A delete under version 0 is older than anything, so it is refused with the current version.
        """
        for documents in batched(self._unasked, max_count=AT_ONCE):
            items = self._delete(self.old, [each._replace(version=0) for each in documents])
            for document, item in zip(documents, items, strict=True):
                if found := CURRENT_VERSION.search(reason_of(item.get("error"))):
                    self._keep(document._replace(version=int(found[1])))
        self._unasked.clear()

    def write_to(self, new: Index) -> None:
        """Repeat the recent deletes. One that was never asked about gets the next version."""
        for document in self._unasked:
            self._keep(document._replace(version=document.version + 1))
        since = time.monotonic() - self._window
        recent = (document for found_at, document in self._known.values() if found_at > since)
        for documents in batched(recent, max_count=AT_ONCE):
            live = stored.read_again(self.client, new, documents, source=False)
            self._delete(new, [then for then, now in zip(documents, live, strict=True) if not now])

    def _keep(self, document: Stored) -> None:
        self._known[document.id, document.routing] = time.monotonic(), document

    def _delete(self, index: Index, documents: Sequence[Stored]) -> list[bulk.Item]:
        targets = (
            {**each.address, "version": each.version, "version_type": "external"}
            for each in documents
        )
        return bulk.delete(self.client, index.name, targets)
