import random
from collections import Counter

import pytest

from indexer import Keyphrase
from indexer.search import Facet, Searcher, SearchRequest, facets
from tests.search.indices import fill, ids


def counted(offered):
    return {facet.key: facet.count for facet in offered}


@pytest.mark.parametrize("order", ["count", "significance"])
def test_a_count_equals_the_hits_of_its_filter_on_many_shards(client, index, order):
    # Many keys of about the same frequency, so that the shards disagree on the commonest.
    rng = random.Random(5)
    keys = [f"key{n}" for n in range(300)]
    documents = {str(n): (rng.choice(["red", "blue"]), rng.sample(keys, 10)) for n in range(1500)}
    searcher = fill(client, index, documents, shards=5)
    truth = Counter(key for text, found in documents.values() if text == "red" for key in found)
    plain = client.search(
        index=index,
        query={"match": {"text": "red"}},
        aggs={"keys": {"terms": {"field": "index_terms.key"}}},
    )["aggregations"]["keys"]["buckets"]
    assert any(each["doc_count"] != truth[each["key"]] for each in plain)

    offered = searcher.search(SearchRequest(query="red", order=order, facet_size=10)).facets
    assert len(offered) == 10
    for facet in offered:
        narrowed = searcher.search(SearchRequest(query="red", facets=(facet.key,), order=order))
        assert facet.count == truth[facet.key] == narrowed.total


@pytest.mark.parametrize("query", ["", "red"])
def test_keys_chosen_from_a_sample_are_counted_over_all_hits(client, index, monkeypatch, query):
    monkeypatch.setitem(facets.SAMPLES, "count", 40)
    old = {f"old{n}": ("red rose bush", ["old"]) for n in range(100)}
    new = {f"new{n}": ("red", ["new"]) for n in range(300)}
    offered = fill(client, index, old | new).search(SearchRequest(query=query)).facets
    assert offered[0] == Facet("new", "new", 300)


@pytest.mark.parametrize("query", ["", "renewable energy", "machine learning"])
def test_drilling_down_through_real_topics(client, articles, query):
    searcher, rng = Searcher(client, articles), random.Random(query)
    chosen = ()
    for _ in range(2):
        offered = searcher.search(SearchRequest(query=query, facets=chosen)).facets
        facet = rng.choice([each for each in offered if each.key not in chosen])
        chosen += (facet.key,)
        results = searcher.search(SearchRequest(query=query, facets=chosen, size=200))
        assert results.total == len(results.hits) == facet.count
        assert all(set(chosen) <= {each.key for each in hit.topics} for hit in results.hits)


def test_all_narrows_and_any_widens(client, index):
    documents = {"a": ("x", ["cat"]), "b": ("x", ["cat", "dog"]), "c": ("x", ["dog"])}
    searcher = fill(client, index, documents | {"d": ("x", ["eel"]), "e": ("y", ["cat"])})
    narrow = searcher.search(SearchRequest(query="x", facets=("cat", "dog")))
    assert (ids(narrow), counted(narrow.facets)) == (["b"], {"cat": 1, "dog": 1})
    wide = searcher.search(SearchRequest(query="x", facets=("cat", "dog"), match="any"))
    assert (wide.total, sorted(ids(wide))) == (3, ["a", "b", "c"])
    assert counted(wide.facets) == {"cat": 2, "dog": 2, "eel": 1}
    assert counted(wide.filters) == {"cat": 2, "dog": 2}
    assert wide.widened == {"cat": 3, "dog": 3, "eel": 4}


def test_significance_prefers_what_sets_the_hits_apart(client, index):
    everywhere = {str(n): ("fish" if n < 6 else "bird", ["animal"]) for n in range(40)}
    special = {f"s{n}": ("fish", ["animal", "gill"]) for n in range(3)}
    searcher = fill(client, index, everywhere | special)
    assert searcher.search(SearchRequest(query="fish")).facets[0].key == "animal"
    assert (
        searcher.search(SearchRequest(query="fish", order="significance")).facets[0].key == "gill"
    )
    assert searcher.search(SearchRequest(order="significance")).facets[0].key == "animal"


def test_a_label_is_the_commonest_form_of_its_own_key(client, index):
    forms = ["Neural-Network", "Neural networks", "neural networks"]
    searcher = fill(client, index, {str(n): ("x", ["GPUs", each]) for n, each in enumerate(forms)})
    assert searcher.search(SearchRequest()).facets == [
        Facet("gpu", "GPUs", 3),
        Facet("neural network", "neural networks", 3),
    ]


def test_a_filter_is_a_key_a_typed_phrase_or_a_synonym(client, index):
    documents = {
        "aids": ("x", [Keyphrase("AIDS", "aids", 1.0)]),
        "aid": ("x", ["aid"]),
        "car": ("x", ["electric cars"]),
    }
    searcher = fill(client, index, documents, synonyms=[["electric car", "EV"]])
    for typed, expected in {"aids": "aids", "Electric-Cars": "car", "EVs": "car"}.items():
        assert ids(searcher.search(SearchRequest(facets=(typed,)))) == [expected]
    unknown = searcher.search(SearchRequest(facets=("zebra",)))
    assert (unknown.total, unknown.filters) == (0, [Facet("zebra", "zebra", 0)])


def test_searching_within_facets_and_suggesting(client, index):
    documents = {
        "1": ("red", ["case studies", "C++", "bookcase", "cat", "a.c", "abc"]),
        "2": ("blue", ["case studies", "test case"]),
    }
    searcher = fill(client, index, documents)

    def suggested(typed):
        return [facet.label for facet in searcher.suggest(typed)]

    assert suggested("Cas") == ["case studies"]
    assert suggested("case stu") == suggested("case-studies") == ["case studies"]
    assert suggested("cases studie") == ["case studies"]
    assert (suggested("c+"), suggested("a."), suggested(".*")) == (["C++"], ["a.c"], [])
    assert counted(searcher.search(SearchRequest(facet_text="Cas")).facets) == {
        "case study": 2,
        "test case": 1,
    }
    within = searcher.search(SearchRequest(query="red", facet_text="cas"))
    assert (within.total, counted(within.facets)) == (1, {"case study": 1})


def test_a_filtered_alias_shows_nothing_of_other_documents(client, index):
    documents = {
        "theirs": ({"text": "plan", "owner": "b"}, ["PLAN", "merger"]),
        "ours": ({"text": "plan", "owner": "a"}, ["Plans"]),
    }
    fill(client, index, documents)
    client.indices.put_alias(
        index=index, name=f"{index}-a", filter={"term": {"owner.keyword": "a"}}
    )
    searcher = Searcher(client, f"{index}-a")
    assert searcher.search(SearchRequest(query="plan")).facets == [Facet("plan", "Plans", 1)]
    assert searcher.suggest("mer") == []
    assert "merger" not in str(searcher.dsl(SearchRequest(query="plan")))
