"""Languages in an index. The texts are model-written."""

import json

import pytest

from indexer.queueing.status import status
from indexer.search import Searcher, SearchRequest
from tests.extraction.test_languages import RUSSIAN, TEXTS

GERMAN, ENGLISH = TEXTS["de"][0], TEXTS["en"][0]


def test_a_language_that_we_lack_is_marked_and_counted(docs):
    docs.put("ru", RUSSIAN)
    docs.put("en", ENGLISH)
    assert docs.run() == {"written": 1, "skipped": 1} and docs.run() == {}
    assert [docs.terms(id)["language"] for id in ("ru", "en")] == ["ru", "en"]
    [reason] = status(docs.client, docs.index, None).skipped_reasons
    assert (reason.reason, reason.ids) == ("its language (ru) is not supported", ["ru"])


def test_a_named_language_is_kept(docs):
    docs.put("1", ENGLISH)
    docs.run(options={"language": "en"})
    docs.put("ru", RUSSIAN)
    assert docs.run() == {"written": 1} and docs.terms("ru")["language"] == "en"


@pytest.mark.slow
def test_the_main_language_follows_the_documents(docs):
    docs.put("short", "Wärmepumpen")
    docs.put("en", ENGLISH)
    docs.run()
    assert docs.terms("short")["language"] == "en"
    docs.fill(9, GERMAN + " {}")
    docs.run()
    assert docs.terms("short")["key"] == ["wärmepumpe"] and docs.terms("en")["language"] == "en"
    [mapping] = docs.client.indices.get_mapping(index=docs.copy).values()
    terms = mapping["mappings"]["properties"]["index_terms"]["properties"]
    assert terms["phrase"]["analyzer"] == "german"
    docs.client.indices.refresh(index=docs.copy)
    assert (
        Searcher(docs.client, docs.index).search(SearchRequest(facets=("Wärmepumpen",))).total == 10
    )


@pytest.mark.parametrize(
    ("code", "flags", "query"),
    [
        ("de", (), "Schule"),
        ("es", (), "colegio"),
        ("zh", (), "调度"),
        ("en", ("--language", "en"), "fits"),
    ],
)
def test_ingest_gives_a_new_index_the_analyzer_of_its_language(
    cli, client, index, code, flags, query
):
    cli("ingest", index, "-", *flags, input=json.dumps({"text": TEXTS[code][0]}))
    assert client.count(index=index, query={"match": {"text": query}})["count"] == 1
