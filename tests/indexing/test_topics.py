"""Topics in an index: learnt with no flags, curated, learnt again, and searched."""

import json
from importlib.resources import files

import pytest

from indexer.changes.feed import Feed
from indexer.cluster.errors import Outdated
from indexer.enrichment.choices import Choices
from indexer.enrichment.enrich import enrich
from indexer.enrichment.planner import Planner
from indexer.enrichment.topics import stored_vocabulary
from indexer.extraction.stages import Stages
from indexer.queueing import learner
from indexer.search import Searcher, SearchRequest
from indexer.vocabulary import Concept, Vocabulary, learning
from tests.processes import eventually

ARTICLES = [
    {"title": row["title"], "text": row["text"]}
    for row in map(json.loads, (files("indexer.local") / "articles.jsonl").read_text().splitlines())
]
KITES = [
    {"title": f"Box kites, part {n}", "text": f"Box kites need wind. We flew {n} box kites."}
    for n in range(15)
]


def load(docs, sources, first=0):
    lines = [
        line for n, each in enumerate(sources, first) for line in ({"index": {"_id": n}}, each)
    ]
    docs.client.bulk(index=docs.index, operations=lines)


def search(docs, **request):
    docs.client.indices.refresh(index=docs.destination)
    return Searcher(docs.client, docs.index).search(SearchRequest(**request))


def labels(docs, **request):
    return {facet.label: facet.count for facet in search(docs, facet_size=1000, **request).facets}


def renamed(docs, old, new):
    used = stored_vocabulary(docs.client, docs.settings().vocabulary)
    concepts = (each._replace(label=new) if each.label == old else each for each in used.concepts)
    return Vocabulary(tuple(concepts), edition=used.id)


def test_topics_are_learnt_with_no_flags_and_are_the_facets(docs):
    load(docs, ARTICLES)
    assert docs.run() == {"written": 120} and docs.run() == {}
    facets = {"topics": {"terms": {"field": "index_terms.topic", "size": 1000}}}
    buckets = docs.client.search(index=docs.copy, aggs=facets)["aggregations"]["topics"]["buckets"]
    assert labels(docs) == {each["key"]: each["doc_count"] for each in buckets}
    for facet in search(docs, query="energy").facets:
        assert search(docs, query="energy", facets=(facet.key,)).total == facet.count
    for typed in ("heat pump", "heat pumps", "Heat-Pumps"):
        assert search(docs, facets=(typed,)).filters[0].label == "heat pumps"
    assert search(docs, facets=("large radiators",)).filters[0].key == "large radiator"
    assert "heat pumps" in [each.label for each in Searcher(docs.client, docs.index).suggest("pum")]
    assert docs.run(vocabulary="none")["written"] > 100 and not docs.terms("1")["topic"]
    assert labels(docs)["heat pumps"]


@pytest.mark.parametrize("way", [{}, {"in_place": True, "versions": "external"}])
def test_a_rename_writes_only_the_documents_that_have_the_topic(docs, monkeypatch, way):
    load(docs, ARTICLES)
    docs.run(**way)
    assert docs.run() == {}
    docs.destination = docs.index if way else docs.copy
    count = labels(docs)["heat pumps"]
    monkeypatch.setattr(Stages, "extract", lambda *_: 1 / 0)
    edited = renamed(docs, "heat pumps", "Heating")
    assert docs.run(vocabulary=edited) == {"written": count, "current": 120 - count}
    assert labels(docs)["Heating"] == search(docs, facets=("heat pump",)).total == count


def test_facets_stay_usable_while_a_rename_is_under_way(docs):
    load(docs, ARTICLES)
    docs.run()
    Planner(
        docs.client, docs.index, Choices(vocabulary=renamed(docs, "heat pumps", "Heat"))
    ).prepare()
    [facet] = (each for each in search(docs, facet_size=999).facets if each.label == "heat pumps")
    assert search(docs, facets=(facet.key,)).total == facet.count


def test_a_write_that_lands_after_the_pass_of_a_newer_vocabulary_is_put_right(docs, intercept):
    def plan(old, new):
        choices = Choices(vocabulary=renamed(docs, old, new))
        return Planner(docs.client, docs.index, choices).prepare().routes[0]

    load(docs, ARTICLES)
    docs.run()
    feed = Feed(docs.client, plan("heat pumps", "Passing fancy"))
    [work] = feed.ranges(feed.shards()[0], [(-1, 119)])
    intercept(
        "_bulk fancy", lambda _: docs.run(vocabulary=renamed(docs, "Passing fancy", "heat pumps"))
    )
    with pytest.raises(Outdated):
        enrich(docs.client, work)
    assert "heat pumps" in labels(docs) and "Passing fancy" not in labels(docs)


def test_settings_that_were_stored_while_topics_were_learnt_are_kept(docs, monkeypatch):
    def learn(*arguments, learn=learning.learn, **options):
        monkeypatch.setattr(learning, "learn", learn)
        docs.run(options={"top": 1}, vocabulary="none")
        return learn(*arguments, **options)

    load(docs, ARTICLES)
    docs.run(vocabulary="none")
    monkeypatch.setattr(learning, "learn", learn)
    docs.run(vocabulary="learn")
    assert docs.settings().options.top == len(docs.terms("1")["key"]) == 1
    assert docs.settings().vocabulary and "heat pumps" in labels(docs)


@pytest.mark.slow
def test_edits_outlive_learning_a_rebuild_removal_and_a_dropped_source(cli, docs, tmp_path):
    load(docs, ARTICLES)
    docs.run()
    cli("vocabulary", "export", docs.index, "-o", file := tmp_path / "vocabulary.csv")
    rows = file.read_text("utf-8-sig").replace("heat pumps,", "Heating,", 1).splitlines()
    file.write_text("\n".join(row for row in rows if not row.startswith("power grid,")))
    load(docs, KITES, 200)
    docs.run()  # This learns a topic that the exported file does not have.
    cli("reindex", docs.index, "--vocabulary", file)

    def drop():
        docs.client.indices.delete(index=docs.index)
        docs.run()
        load(docs, ARTICLES + KITES)

    events = [{"vocabulary": "learn"}, {"rebuild": True}, {"enabled": False}]
    for event in (*(lambda each=each: docs.run(**each) for each in events), drop):
        event()
        docs.run()
        found = labels(docs)
        assert {"Heating", "box kites"} <= set(found) and not {"power grid", "heat pumps"} & set(
            found
        )


def test_a_watcher_learns_from_empty_and_again_as_the_index_grows(queue, docs, monkeypatch):
    def has_topic(label):
        queue.drain(watching)
        return docs.settings().vocabulary and label in labels(docs)

    monkeypatch.setattr(learner, "REST", 0)
    docs.client.indices.create(index=docs.index)
    watching = queue.watch(docs.index)
    load(docs, ARTICLES[:5])
    queue.drain(watching)
    assert labels(docs) and not docs.settings().vocabulary
    load(docs, ARTICLES)
    eventually(lambda: has_topic("heat pumps"))
    load(docs, KITES, 200)
    eventually(lambda: has_topic("box kites"))


def test_a_watcher_outlives_a_crash_in_learning(queue, docs, monkeypatch, caplog):
    docs.client.indices.create(index=docs.index)
    watching = queue.watch(docs.index)
    monkeypatch.setattr(learning, "sample", lambda documents: 1 / 0)
    load(docs, ARTICLES)

    def has_failed():
        queue.drain(watching)
        return "Learning failed: ZeroDivisionError" in caplog.text

    eventually(has_failed)
    docs.put("reef", "Coral reefs suffer from ocean warming.")
    queue.drain(watching)
    assert "coral reef" in docs.keys("reef")


def test_a_large_index_is_sampled(docs, monkeypatch):
    sampled = []
    monkeypatch.setattr(learning, "SAMPLE_DOCUMENTS", 60)
    monkeypatch.setattr(learning, "sample", lambda documents: sampled.extend(documents) or [])
    load(docs, ARTICLES)
    docs.run()
    assert 25 < len(sampled) < 95  # The server mixes the index's random name into the seed.


def test_an_index_from_format_1_gets_topics_only_when_asked(docs):
    docs.create(dynamic="strict", properties={"title": {"type": "text"}})
    load(docs, ARTICLES)
    docs.mark_as_format_1()
    docs.run()
    assert not docs.settings().vocabulary
    docs.run(vocabulary="learn")
    assert docs.settings().vocabulary and "heat pumps" in labels(docs)


@pytest.mark.parametrize("way", [{}, {"in_place": True, "versions": "external"}])
def test_an_index_that_was_closed_during_a_rename_catches_up(docs, index, way):
    name, parts = f"{index}-part*", [f"{index}-part1", f"{index}-part2"]
    for part in parts:
        lines = [line for each in ARTICLES for line in ({"index": {}}, each)]
        docs.client.bulk(index=part, operations=lines)
    docs.run(name, **(way or {"into": docs.copy}))
    used = stored_vocabulary(docs.client, docs.settings(name).vocabulary)
    renaming = (c._replace(label="Pumps") if c.label == "heat pumps" else c for c in used.concepts)
    docs.client.indices.close(index=parts[1])
    Planner(docs.client, name, Choices(vocabulary=Vocabulary(tuple(renaming)))).prepare()
    docs.client.indices.open(index=parts[1], wait_for_active_shards=1)
    docs.run(name)
    facets = Searcher(docs.client, name).search(SearchRequest(facet_size=1000)).facets
    assert {"Pumps", "heat pumps"} & {facet.label for facet in facets} == {"Pumps"}


def test_a_broader_concept_finds_the_narrower_ones(docs):
    concepts = (Concept("Cats", ("Cats",), broader=("Pets",)), Concept("Pets", ("Pets",)))
    load(docs, [{"text": "Cats sleep."}, {"text": "Pets cost money."}, *ARTICLES[:60]])
    docs.run(vocabulary=Vocabulary(concepts, is_closed=True))
    assert labels(docs) == {"Pets": 2, "Cats": 1} and search(docs, facets=("pet",)).total == 2
    load(docs, ARTICLES, 100)
    docs.run()
    assert set(labels(docs)) == {"Pets", "Cats"}


def test_a_change_to_a_list_writes_only_the_documents_that_it_changes(docs):
    load(docs, ARTICLES[:30])
    docs.run()
    assert docs.run(options={"blocked": ["test set"]}).keys() == {"written", "current"}
    assert docs.run(options={"blocked": ["test set", "unheard of"]}) == {"current": 30}
