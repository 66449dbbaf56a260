"""The stored field, as other clients meet it."""

import pytest

from indexer import Keyphrase
from indexer.cluster.terms import stored_keyphrases, terms_value
from tests.search.indices import fill

PHRASES = [Keyphrase("Node.js", "node.js", 1.0), Keyphrase("event loops", "event loop", 0.25)]


def test_a_value_reads_back():
    assert stored_keyphrases(terms_value(PHRASES, hash="h")) == PHRASES


@pytest.mark.parametrize("value", [None, "text", {}, {"phrase": ["a"], "key": [], "score": 1}])
def test_a_value_that_is_not_ours_has_no_phrases(value):
    assert stored_keyphrases(value) == []


def test_a_partial_update_leaves_nothing_of_the_old_value(client, index):
    fill(client, index, {"1": ("text", PHRASES)})
    for value in (terms_value([], hash="a", failed="crashed"), terms_value(PHRASES[1:], hash="b")):
        client.update(index=index, id="1", doc={"index_terms": value})
        assert client.get(index=index, id="1")["_source"]["index_terms"] == value


@pytest.mark.parametrize("kind", ["multi_match", "query_string", "simple_query_string"])
@pytest.mark.parametrize("fields", ["*", "index_terms.*"])
def test_wildcard_field_queries_keep_working(client, index, kind, fields):
    fill(client, index, {"1": ("text", PHRASES)})
    query = {kind: {"query": "loop", "fields": [fields], "lenient": False}}
    assert client.count(index=index, query=query)["count"] == 1
