"""`reindex --dry-run`: what a run would change, found without writing."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from elasticsearch import Elasticsearch

from indexer.changes import reader
from indexer.changes.feed import Feed
from indexer.cluster import texts
from indexer.cluster.catalog import describe
from indexer.cluster.stored import Stored
from indexer.core.options import Device
from indexer.enrichment import prepare
from indexer.enrichment.enrich import PAGE, edits_for
from indexer.enrichment.prepare import Choices, Plan

MAX_READ = 20_000
SAMPLES = 5


class Preview(NamedTuple):
    plan: Plan
    documents: int
    read: int
    stale: int
    """Of those read."""
    samples: dict[str, list[str]]
    """The phrases that a few of them would get, by id."""


def preview(
    client: Elasticsearch, name: str, choices: Choices, *, device: Device = "auto"
) -> Iterator[Preview]:
    for plan in prepare.plan(client, describe(client, name), choices):
        feed = Feed(client, *plan)
        documents = sum(feed.count(shard, [(-1, shard.checkpoint)]) for shard in feed.whole())
        read = stale = 0
        chosen: list[Stored] = []
        for document in itertools.islice(_documents(feed), MAX_READ):
            read += 1
            if not texts.up_to_date(document.source or {}, feed.settings):
                stale += 1
                chosen = [*chosen, document][:SAMPLES]
        edits = edits_for(chosen, feed.settings, device)
        samples = {edit.document.id: edit.terms["phrase"] for edit in edits if edit.terms}
        yield Preview(plan, documents, read, stale, samples)


def _documents(feed: Feed) -> Iterator[Stored]:
    for shard in feed.whole():
        for work in feed.ranges(shard, [(-1, shard.checkpoint)]):
            for page in reader.read(feed.client, feed.index, shard.number, work.interval, PAGE):
                yield from page
