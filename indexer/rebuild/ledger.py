"""Which documents have been copied, and as of which change. A delete shows as a missing number."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable

from indexer.changes.intervals import Interval
from indexer.cluster.stored import Stored


class CopiedDocuments:
    def __init__(self, bucket_width: int) -> None:
        self.bucket_width = bucket_width
        self.buckets: defaultdict[int, Counter[int]] = defaultdict(Counter)
        """For each shard, a histogram of the sequence numbers held."""
        # A database with no name is a temporary file, which goes away with the process.
        self._rows = sqlite3.connect("", isolation_level=None)
        self._rows.executescript(
            """
            PRAGMA journal_mode = OFF;
            CREATE TABLE copied (
                id, routing, shard, seq_no, PRIMARY KEY (id, routing)
            ) WITHOUT ROWID;
            CREATE INDEX by_change ON copied (shard, seq_no);
            """
        )

    def add(self, shard: int, documents: Iterable[Stored]) -> None:
        for document in documents:
            self.remove(document)
            row = (document.id, document.routing or "", shard, document.seq_no)
            self._rows.execute("INSERT INTO copied VALUES (?, ?, ?, ?)", row)
            self.buckets[shard][document.seq_no // self.bucket_width] += 1

    def remove(self, document: Stored) -> None:
        query = "DELETE FROM copied WHERE id = ? AND routing = ? RETURNING shard, seq_no"
        for shard, seq_no in self._rows.execute(query, (document.id, document.routing or "")):
            self.buckets[shard][seq_no // self.bucket_width] -= 1

    def within(self, shard: int, interval: Interval) -> list[Stored]:
        query = (
            "SELECT id, routing, seq_no FROM copied WHERE shard = ? AND seq_no > ? AND seq_no <= ?"
        )
        rows = self._rows.execute(query, (shard, *interval))
        return [Stored(id, routing or None, 0, seq_no, 0, None) for id, routing, seq_no in rows]

    def namesakes(self, document: Stored) -> list[Stored]:
        """The documents that have this one's id, under any routing."""
        rows = self._rows.execute("SELECT routing FROM copied WHERE id = ?", (document.id,))
        return [document._replace(routing=routing or None) for (routing,) in rows]

    def close(self) -> None:
        self._rows.close()
