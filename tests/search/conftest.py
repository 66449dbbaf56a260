import uuid
from importlib.resources import files

import pytest

from indexer.enrichment.reindex import reindex
from indexer.reading import read
from indexer.reading.records import refuse
from indexer.sinks import new_index
from indexer.sinks.ingest import ingest
from tests.conftest import delete_all
from tests.search.indices import MARKUP, fill


def module_index(client):
    name = f"test-{uuid.uuid4().hex[:12]}"
    yield name
    delete_all(client, name)


@pytest.fixture(scope="package")
def articles(client):
    """The demo's articles on three shards, with their real keyphrases. Not to be changed."""
    for name in module_index(client):
        layout = new_index.definition()
        layout["settings"]["number_of_shards"] = 3
        client.indices.create(index=name, **layout)
        records = read([str(files("indexer.local") / "articles.jsonl")])
        list(ingest(client, name, records, on_error=refuse))
        reindex(client, name)
        yield name


@pytest.fixture(scope="package")
def hostile(client):
    """One document whose every part is markup or terminal codes."""
    for name in module_index(client):
        source = {"title": f"payload {MARKUP}", "text": f"{MARKUP} payload \x1b[2J [red]x[/red]"}
        fill(client, name, {MARKUP: (source, [MARKUP, "\x1b]0;title\x07 phrase"])})
        yield name
