"""Reading the documents in an interval of sequence numbers."""

from collections.abc import Iterator

from elasticsearch import Elasticsearch, SerializationError

from indexer.changes import feed
from indexer.changes.intervals import Interval
from indexer.cluster.catalog import Index
from indexer.cluster.stored import Stored, from_hit, parse_exactly
from indexer.core.errors import Unavailable


def read(
    client: Elasticsearch, index: Index, shard: int, interval: Interval, page: int
) -> Iterator[list[Stored]]:
    """The documents whose latest change is in `interval`, a page at a time."""
    after, until = interval
    page = min(page, feed.page_limit(index))
    options = {"sort": ["_seq_no"], "version": True, "seq_no_primary_term": True}
    while after < until:
        try:
            found = feed.search(client, index, shard, [(after, until)], size=page, **options)
        except Unavailable as error:
            # The server accepts comments in a document, and sends them back in its answer.
            if not isinstance(error.__cause__, SerializationError):
                raise
            if page > 1:
                yield from read(client, index, shard, (after, until), page=1)
                return
            found = feed.search(
                client, index, shard, [(after, until)], size=1, source=False, **options
            )
        documents = [from_hit(hit) for hit in parse_exactly(found)["hits"]["hits"]]
        if documents:
            yield documents
        after = documents[-1].seq_no if len(documents) == page else until
