"""`reindex --dry-run`: what a run would change, found without writing."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from indexer.changes.feed import Feed
from indexer.changes.reader import ShardReader
from indexer.cluster import disk, stored
from indexer.cluster.routes import Route
from indexer.core.options import Device
from indexer.enrichment.editor import Editor
from indexer.enrichment.planner import Planner
from indexer.sinks import open_sink
from indexer.sinks.sink import Edit

MAX_READ = 20_000
SAMPLES = 5


class Preview(NamedTuple):
    route: Route
    documents: int
    checked: int
    outdated: int
    """How many of the checked documents would be written."""
    samples: dict[str, list[str]]
    """The phrases that a few of those would get, by id."""
    disk: int
    """The bytes that a new destination would take."""


def preview(planner: Planner, route: Route, *, device: Device = "auto") -> Preview:
    client, is_new = planner.client, route.is_new
    stored.refresh(client, route.source)
    documents = stored.count(client, route.source)
    checked = outdated = 0
    chosen: list[Edit] = []
    for count, edits in _checked_pages(Feed(client, route)) if route.settings.fields else ():
        checked, outdated = checked + count, outdated + len(edits)
        chosen += itertools.islice(edits, SAMPLES - len(chosen))
        if checked >= (SAMPLES if is_new else MAX_READ):
            break
    if is_new:
        checked = outdated = documents
    edits = Editor(route.settings, planner.merger.options(route.settings), None, device).needed(
        chosen
    )
    samples = {edit.document.id: edit.terms["phrase"] for edit in edits if edit.terms}
    return Preview(
        route, documents, checked, outdated, samples, disk.needed(client, route) * is_new
    )


def _checked_pages(feed: Feed) -> Iterator[tuple[int, list[Edit]]]:
    """Yield the size of each page of documents, with the edits that it needs."""
    client, route = feed.client, feed.route
    for shard in feed.shards(require_all=True):
        for page in ShardReader(client, route.source, shard.number).pages((-1, shard.highest)):
            if not route.is_new:
                earlier = open_sink(client, route, shard.number).earlier(page)
                yield len(page), [edit for edit in earlier if not edit.is_held]
            else:
                yield len(page), [Edit(document, None) for document in page]
