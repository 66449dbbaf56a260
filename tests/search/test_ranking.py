import random

import pytest

from indexer import IndexerError, Keyphrase
from indexer.enrichment.choices import Choices
from indexer.enrichment.reindex import reindex
from indexer.reading.records import Record, refuse
from indexer.search import BadRequest, RankingWeights, Searcher, SearchRequest, ranking, topicality
from indexer.sinks.ingest import ingest
from tests.search.indices import fill, ids

PLAIN = RankingWeights(boost=0, topic=0, feedback=0, vector=0)
BOOSTED = RankingWeights(feedback=0)
QUERIES = ["neural networks", "energy storage for the power grid", "water"]


def ranked(searcher, query, weights):
    body = searcher.dsl(SearchRequest(query=query, size=200), weights)
    return [hit["_id"] for hit in searcher.collection.search(body)["hits"]["hits"]]


def test_a_keyphrase_breaks_a_tie_and_a_whole_strong_one_most(client, index):
    text = "solar panels and wind turbines"
    searcher = fill(
        client,
        index,
        {
            "none": (text, ["wind turbines"]),
            "words": (text, ["panels solar"]),
            "weak": (text, [Keyphrase("solar panels", "solar panel", 0.2)]),
            "strong": (text, [Keyphrase("solar panels", "solar panel", 0.9)]),
        },
    )
    assert ranked(searcher, "cheap Solar-Panels", PLAIN) == ["none", "words", "weak", "strong"]
    assert ranked(searcher, "cheap Solar-Panels", BOOSTED) == ["strong", "weak", "words", "none"]


def test_a_word_that_is_often_in_keyphrases_outweighs_one_that_never_is(client, index):
    documents = {f"plain{n}": ("interested reader", ["reader"]) for n in range(3)}
    documents |= {f"topic{n}": ("turbulence reader", ["turbulence"] * (n > 0)) for n in range(3)}
    searcher = fill(client, index, documents)
    assert ranked(searcher, "interested in turbulence", PLAIN)[0] == "plain0"
    assert (
        ranked(searcher, "interested in turbulence", RankingWeights(boost=0, feedback=0))[0]
        == "topic0"
    )


def test_feedback_lifts_what_the_best_hits_are_about(client, index):
    best = {f"best{n}": ("jaguar jaguar rainforest", ["rainforest"]) for n in range(12)}
    rest = {
        "car": ("jaguar with a petrol engine", ["petrol engine"]),
        "cat": ("jaguar in a wet rainforest", ["wet rainforest"]),
        "frog": ("frog in a wet rainforest", ["wet rainforest"]),
    }
    searcher = fill(client, index, best | rest)
    question = "where would a wild jaguar hunt"
    assert ranked(searcher, question, BOOSTED)[-2:] == ["car", "cat"]
    assert ranked(searcher, question, RankingWeights())[-2:] == ["cat", "car"]
    assert ranked(searcher, "jaguar", RankingWeights()) == ranked(searcher, "jaguar", BOOSTED)


@pytest.mark.parametrize("query", QUERIES)
def test_index_terms_only_reorder(client, articles, query):
    searcher = Searcher(client, articles)
    plain = {"multi_match": {"query": query, "fields": ["title", "text"]}}
    expected = client.search(index=articles, query=plain, size=200)["hits"]["hits"]
    results = searcher.search(SearchRequest(query=query, size=200))
    assert sorted(ids(results)) == sorted(hit["_id"] for hit in expected)
    assert results.total == len(expected) > 10
    assert ids(results) != ranked(searcher, query, PLAIN)


@pytest.mark.parametrize("query", [*QUERIES, ""])
@pytest.mark.parametrize("window", [ranking.WINDOW, 4])
def test_pages_of_any_size_tile_the_ranking(client, articles, monkeypatch, query, window):
    monkeypatch.setattr(ranking, "WINDOW", window)
    searcher = Searcher(client, articles)
    size = random.Random(query).randint(3, 15)
    whole = searcher.search(SearchRequest(query=query, size=200))
    pages = range(1, SearchRequest(size=size).pages(whole.total) + 1)
    found = [searcher.search(SearchRequest(query=query, size=size, page=page)) for page in pages]
    assert [id for page in found for id in ids(page)] == ids(whole)
    assert all(page.facets == whole.facets for page in found)


def test_more_like_this_ranks_by_shared_keyphrases(client, index):
    documents = {
        "self": ({"title": "Tides"}, ["moon", "sea level"]),
        "one": ("x", ["moon", "rocket"]),
        "two": ("x", ["moon", "sea levels"]),
        "none": ("moon sea level", ["rocket"]),
        "bare": ("x", []),
    }
    searcher = fill(client, index, documents)
    results = searcher.search(SearchRequest(like="self"))
    assert (ids(results), results.like) == (["two", "one"], "Tides")
    assert ids(searcher.search(SearchRequest(like="self", facets=("rocket",)))) == ["one"]
    assert searcher.search(SearchRequest(like="bare")).total == 0
    with pytest.raises(BadRequest, match="No document has the id 'gone'"):
        searcher.search(SearchRequest(like="gone"))


def test_only_the_querys_words_are_marked(client, index):
    source = {"title": "Heat pumps", "text": "A heat pump warms a house.", "secret": "pump 1234"}
    searcher = fill(client, index, {"1": (source, ["heat pumps", "house"])})
    (hit,) = searcher.search(SearchRequest(query="heat pumps")).hits
    assert hit.highlight.title == ["", "Heat pumps", ""]
    assert hit.highlight.snippet == ["A ", "heat pump", " warms a house."]
    assert "1234" not in repr(hit)
    (hit,) = searcher.search(SearchRequest()).hits
    assert (hit.title, hit.snippet) == (source["title"], source["text"])


def test_a_text_of_over_a_million_characters_has_a_snippet(client, index):
    source = {"title": "Whale", "text": "whale " * 200_000}
    searcher = fill(client, index, {"1": (source, ["whale"])}, shards=2)
    [hit] = searcher.search(SearchRequest(query="whale")).hits
    assert hit.title == "Whale" and hit.snippet.startswith("whale whale")


def test_nested_dotted_and_unsearchable_fields(client, index):
    documents = {
        "nested": ({"comments": [{"text": "dull"}, {"text": "fine otters"}]}, ["otters"]),
        "dotted": ({"meta": {"summary": ["an otter", None]}}, []),
        "unsearchable": ({"raw": "otter"}, []),
        "by phrase": ({"raw": "sea otters"}, ["sea otters"]),
    }
    mapped = {"comments": {"type": "nested"}, "raw": {"type": "text", "index": False}}
    fields = ("comments.text", "meta.summary", "raw")
    results = fill(client, index, documents, fields=fields, mapped=mapped).search(
        SearchRequest(query="otter")
    )
    assert {hit.id: hit.snippet for hit in results.hits} == {
        "nested": "fine otters",
        "dotted": "an otter",
        "by phrase": "sea otters",
    }


def test_japanese_keys_are_found_within_a_query(client, index):
    text = "機械学習と自然言語処理"
    documents = {"other": (text, ["学習機械"]), "whole": (text, ["機械学習"])}
    searcher = fill(client, index, documents, language="ja")
    assert "4:機械学習" in str(searcher.dsl(SearchRequest(query="最新の機械学習とは")))
    assert ids(searcher.search(SearchRequest(query="最新の機械学習とは"))) == ["whole", "other"]
    within = searcher.search(SearchRequest(facet_text="学習")).facets
    assert [facet.key for facet in within] == ["学習機械", "機械学習"]


def test_a_long_query_is_cut_to_what_the_server_takes(client, articles):
    words = [f"word{n}" for n in range(10_000)]
    searcher = Searcher(client, articles)
    results = searcher.search(SearchRequest(query=" ".join(["beavers", *words])))
    assert results.truncated
    assert ids(results) == ["beavers-restore-river-ecosystems"]
    assert not searcher.search(SearchRequest(query=" ".join(words[:200]))).truncated


@pytest.mark.parametrize("width", [1, 2, 12, 200])
def test_a_long_query_of_real_words_fits_however_many_fields(client, index, width):
    words = [f"word{n}" for n in range(1200)]
    fields = tuple(f"field{n}" for n in range(width))
    phrases = [" ".join(words[n : n + 4]) for n in range(0, 80, 4)]
    source = dict.fromkeys(fields, " ".join(words[: 2400 // width]))
    searcher = fill(client, index, {"1": (source, phrases)}, fields=fields)
    keys = tuple(words[:30])
    assert searcher.search(SearchRequest(query=" ".join(words), facets=keys)).total == 0
    assert ids(searcher.search(SearchRequest(query=" ".join(words)))) == ["1"]


@pytest.mark.parametrize("order", ["count", "significance"])
def test_an_alias_over_an_empty_index_and_one_without_terms(client, index, order):
    empty = fill(client, f"{index}-1", {})
    for query in ("", "otter"):
        assert empty.search(SearchRequest(query=query, order=order)).total == 0
    assert empty.suggest("ot") == []
    fill(client, f"{index}-2", {"old": ("otter", ["otter"])})
    client.index(index=f"{index}-3", id="new", document={"text": "otter"}, refresh=True)
    client.indices.put_alias(index=f"{index}-*", name=index)
    results = Searcher(client, index).search(SearchRequest(query="otter", order=order))
    assert ids(results) == ["old", "new"]
    assert [(facet.key, facet.count) for facet in results.facets] == [("otter", 1)]


def test_an_index_without_terms_is_refused_with_the_remedy(client, index):
    client.index(index=index, document={"text": "x"})
    with pytest.raises(IndexerError, match=f"indexer reindex {index}"):
        Searcher(client, index)


def test_a_semantic_text_field_is_searched_by_its_phrases_alone(client, index):
    collection = fill(client, index, {"1": ("Clay pots", ["clay pots"])}).collection
    collection.mapped["text"] = {"type": "semantic_text"}
    assert collection.field_groups == {"": ["title", "index_terms.phrase"]}


def test_a_words_topicality_never_passes_one(client, index):
    documents = {str(n): ("Clay", ["clay"]) for n in range(2 * topicality.SAMPLE)}
    assert (
        0.99
        < topicality.topicality(fill(client, index, documents).collection, ["clay"])["clay"]
        < 1
    )


@pytest.mark.slow
def test_stored_vectors_rank_by_meaning_and_pages_still_tile(client, index):
    texts = {
        "river": "The river bank was muddy.",
        "money": "The bank raised the interest on a mortgage, a loan for buying a house.",
        **{f"other{n}": f"A blood bank keeps {n} bags cold." for n in range(8)},
    }
    records = [Record(id, {"text": text}, "", 1, id) for id, text in texts.items()]
    list(ingest(client, index, records, on_error=refuse))
    reindex(client, index, Choices(options={"encoder": "contextual"}))
    searcher, question = Searcher(client, index), "which bank lends money to borrowers cheaply"
    assert ranked(searcher, question, PLAIN)[0] == "river"
    whole = ids(searcher.search(SearchRequest(query=question)))
    assert whole[0] == "money" and sorted(whole) == sorted(texts)
    pages = (searcher.search(SearchRequest(query=question, size=3, page=n)) for n in range(1, 5))
    assert [id for page in pages for id in ids(page)] == whole
