import functools
import socket

import pytest
from elasticsearch import Elasticsearch
from fastapi.testclient import TestClient
from hypothesis import example, given, settings
from hypothesis import strategies as st

from indexer.enrichment.reindex import reindex
from indexer.reading.records import Record, refuse
from indexer.search import OwnFields
from indexer.sinks.ingest import ingest
from indexer.web import create_app
from tests.search.indices import fill

SYNTAX = r'+-=&|><!(){}[]^"~*?:\/.#@$%'
typed = st.text(SYNTAX + " ab機é\x00\n") | st.text()
# A busy machine must not be taken for a server that hangs.
patient_app = functools.partial(create_app, timeout=60)


@pytest.fixture(scope="module")
def api(client, articles):
    app = patient_app(client, [articles])
    return TestClient(app, base_url=f"http://localhost/api/indices/{articles}")


def test_search_facets_and_suggestions(api):
    results = api.get("search", params={"q": "solar panels", "size": 3}).json()
    assert len(results["hits"]) == 3 < results["total"]
    facet = results["facets"][0]
    narrowed = api.get("search", params={"q": "solar panels", "facet": facet["key"]}).json()
    assert (narrowed["total"], narrowed["filters"]) == (facet["count"], [facet])
    within = api.get("facets", params={"q": "solar panels", "facet_text": "pow"}).json()
    assert "power grid" in [each["key"] for each in within]
    assert api.get("suggest", params={"q": "neur"}).json()[0]["key"] == "neural network"


@settings(max_examples=30)
@given(typed)
@example("title:(a OR b) AND /[a-/ NOT")
@example("a{1,99999999}" * 50)
@example("機械学習" * 1500)
@example("a" * 40_000)
@example("ａ1ア" * 2000)
def test_no_text_is_syntax(api, text):
    assert api.get("search", params={"q": text}).status_code == 200
    assert api.get("search", params={"facet": text, "match": "any"}).status_code == 200
    assert api.get("suggest", params={"q": text}).status_code == 200
    assert api.get("search", params={"like": text}).status_code == (400 if text else 200)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"page": 1001}, "first 10,000 results"),
        ({"page": 10**30}, "first 10,000 results"),
        ({"page": 10**30, "size": 0, "facet_size": 101}, "facet_size: "),
        ({"page": 0}, "page: "),
        ({"size": "ten"}, "size: "),
        ({"order": "random"}, "'count' or 'significance'"),
        ({"facet": [str(n) for n in range(500)]}, "at most 30 facets"),
    ],
)
def test_a_bad_request_says_why(api, parameters, message):
    answer = api.get("search", params=parameters)
    assert answer.status_code == 400
    assert message in answer.json()["detail"]


def test_a_page_past_the_last_is_empty(api):
    results = api.get("search", params={"page": 1000}).json()
    assert (results["hits"], results["total"], results["pages"]) == ([], 120, 12)


def test_the_servers_own_limits_are_bad_requests_too(client, index):
    letters = {"type": "text", "analyzer": "simple"}
    fill(client, index, {"1": ("a", [])}, mapped={"text": letters})
    client.indices.put_settings(index=index, settings={"max_result_window": 20})
    api = TestClient(patient_app(client, [index]))
    deep = api.get(f"/api/indices/{index}/search", params={"page": 3})
    assert deep.status_code == 400
    assert "Result window is too large" in deep.json()["detail"]
    # One word to us, and 2,500 terms to this analyzer. A large node takes them all.
    wide = api.get(f"/api/indices/{index}/search", params={"q": "a1" * 2500})
    assert wide.status_code == 200 or "too many terms" in wide.json()["detail"]


def test_a_text_that_was_cut_in_the_middle_of_an_emoji_is_served(client, index):
    cut = {"title": "Oak \ud83d", "text": "An oak \ud83d tree.", "url": "http://a/\ud83d"}
    list(ingest(client, index, [Record("a", cut, "", 1, "a")], on_error=refuse))
    reindex(client, index)
    own = OwnFields.parse(filters=["url"], link="url")
    api = TestClient(patient_app(client, [index], own=own))
    [hit] = api.get(f"/api/indices/{index}/search", params={"q": "oak"}).json()["hits"]
    assert (hit["title"], hit["snippet"]) == ("Oak \ufffd", "An oak \ufffd tree.")
    assert api.get(f"/api/indices/{index}/document", params={"id": "a"}).status_code == 200


def test_only_the_given_indices_are_served_and_only_for_reading(api, articles, hostile):
    assert api.get("http://localhost/api/indices").json() == [articles]
    for name in (hostile, "*", "_all", f"{articles},{hostile}", f"{articles}%2F..%2F{hostile}"):
        assert api.get(f"http://localhost/api/indices/{name}/search").status_code == 404
    paths = api.get("http://localhost/openapi.json").json()["paths"]
    assert "/api/indices/{index}/search" in paths
    assert {method for path in paths.values() for method in path} == {"get"}


def test_a_missing_or_bare_index_is_a_4xx(client, index):
    api = TestClient(patient_app(client, [index]))
    assert api.get(f"/api/indices/{index}/search").status_code == 404
    client.indices.create(index=index)
    assert api.get(f"/api/indices/{index}/search").status_code == 409


def test_an_outage_is_a_503_that_names_no_address(caplog):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        down = Elasticsearch(f"http://127.0.0.1:{unused.getsockname()[1]}", max_retries=0)
        answer = TestClient(create_app(down, ["docs"])).get("/api/indices/docs/search")
    assert answer.status_code == 503
    assert "127.0.0.1" not in answer.text
    assert "Cannot reach" in caplog.text
