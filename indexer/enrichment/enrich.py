"""Read, extract, write: the one function behind `reindex` and the workers."""

from contextlib import suppress
from dataclasses import replace

from elasticsearch import Elasticsearch

from indexer.changes import intervals
from indexer.changes.feed import Range
from indexer.changes.reader import LISTED_AT_ONCE, ShardReader
from indexer.cluster.catalog import fetch
from indexer.cluster.errors import Outdated
from indexer.cluster.lists import full_options
from indexer.cluster.routes import load_route
from indexer.core.errors import IndexerError
from indexer.core.options import REVISION, Device
from indexer.enrichment.editor import Editor, Suspects
from indexer.enrichment.progress import Receipt
from indexer.enrichment.topics import stored_vocabulary
from indexer.models.gpu import GpuAddress
from indexer.sinks import open_sink
from indexer.sinks.sink import Overtaken

CAREFUL_PAGE = 16


def enrich(
    client: Elasticsearch,
    work: Range,
    *,
    device: Device | GpuAddress = "auto",
    suspects: Suspects | None = None,
) -> Receipt:
    """Bring the documents of a range up to date. Doing so twice, or twice at once, is harmless.

    Pass `suspects` if the range has killed a process. Documents are then taken one at a time, and
    one that keeps killing is marked as failed.
    """
    route = load_route(client, work.index, work.uuid, work.epoch, work.filter)
    settings, sink = route.settings, open_sink(client, route, work.shard)
    if settings.revision > REVISION:
        raise IndexerError(f"{work.index} has terms from a later release: upgrade this node.")
    vocabulary = stored_vocabulary(client, settings.vocabulary)
    editor = Editor(settings, full_options(client, settings), vocabulary, device, suspects)
    reader = ShardReader(client, route.source, work.shard, with_vectors=sink.needs_vectors)
    try:
        for documents in reader.pages(
            work.interval, max_count=CAREFUL_PAGE if suspects else LISTED_AT_ONCE
        ):
            earlier = sink.earlier(documents)
            if not all(edit.is_held for edit in earlier):
                sink.require_unblocked()
            edits = editor.needed(earlier)
            sink.report.tally["current"] += len(documents) - len(edits)
            if edits:
                sink.write(edits)
    except Overtaken:
        if newer := fetch(client, work.index)[0].settings:
            with suppress(Outdated):
                enrich(client, replace(work, epoch=newer.epoch), device=device, suspects=suspects)
        raise
    own_writes = intervals.union((seq_no - 1, seq_no) for seq_no in sink.report.own_writes)
    return Receipt(work, sink.report.tally, own_writes, sink.report.rejected)
