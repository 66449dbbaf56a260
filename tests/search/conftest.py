import shutil
import uuid
from importlib.resources import files

import pytest
from playwright.sync_api import sync_playwright

from indexer.enrichment.reindex import reindex
from indexer.reading import Record, read
from indexer.reading.records import refuse
from indexer.sinks import new_index
from indexer.sinks.ingest import ingest
from tests.conftest import delete_all
from tests.search.indices import AWKWARD, MARKUP, fill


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
def library(client):
    """The same articles with an owner's fields, and a few awkward documents. Not to be changed."""
    path = files("indexer.local") / "articles.jsonl"
    sources = {
        record.id: record.fields
        | {
            "desk": ["science", "business", "world"][n % 3],
            "published": f"{2021 + n % 4}-{n % 7 + 1:02}-15",
            "url": f"https://example.org/{n}",
            "author": "Staff writer" if n % 10 else "Guest columnist",
            "salary": "secret 90210",
        }
        for n, record in enumerate(read([str(path)]))
    }
    records = (Record(id, source, "", 1, id) for id, source in (sources | AWKWARD).items())
    for name in module_index(client):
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


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser, site):
    faults = []
    with browser.new_context(base_url=site) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: sent.url.startswith(site) or faults.append(sent.url))
        yield page
    assert not faults
