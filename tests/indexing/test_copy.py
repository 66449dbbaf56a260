"""The enriched copy: what it holds, what it follows, and that its source is only read."""

import random
from dataclasses import replace

import pytest
from elasticsearch import ApiError

from indexer import IndexerError
from indexer.changes import comparison
from indexer.changes.feed import Feed
from indexer.changes.reader import ShardReader
from indexer.cluster import disk
from indexer.cluster.analysis import analysis_settings
from indexer.cluster.catalog import describe
from indexer.cluster.copies import default_alias
from indexer.cluster.errors import MissingIndex
from indexer.enrichment.choices import Choices
from indexer.enrichment.enrich import enrich
from indexer.enrichment.planner import Planner
from indexer.queueing.status import status
from indexer.search import Searcher, SearchRequest
from indexer.sinks import copy
from indexer.sinks.definition import Definition
from indexer.sinks.sink import Overtaken

REEF = "Coral reefs suffer from ocean warming."
BEES = "Honey bees carry pollen grains between apple orchards."
WRITE = "_bulk index_terms"


def concrete(docs, name=None):
    [index] = describe(docs.client, name or docs.copy)
    return index


def test_the_applications_own_queries_run_on_the_copy(docs):
    analysis = {"analyzer": {"shouting": {"tokenizer": "whitespace", "filter": ["uppercase"]}}}
    docs.create(
        {"number_of_shards": 3, "analysis": analysis},
        _routing={"required": True},
        dynamic="strict",
        properties={"sku": {"type": "text", "analyzer": "shouting"}, "price": {"type": "double"}},
    )
    price = '"price":0.1234567890123456789012345678901'
    docs.put("1", f'{{"text": "{REEF}", "sku": "a-1", {price}}}', routing="shop")
    docs.run()
    for query in ({"term": {"sku": "A-1"}}, {"multi_match": {"query": "coral", "fields": ["*"]}}):
        assert docs.client.count(index=docs.copy, query=query, routing="shop")["count"] == 1
    assert price.encode() in docs.get("1", index=docs.copy, routing="shop").raw

    docs.client.indices.put_mapping(index=docs.index, properties={"host": {"type": "ip"}})
    docs.put("2", {"text": BEES, "host": "10.1.2.3"}, routing="shop")
    docs.run()
    assert docs.client.count(index=docs.copy, query={"term": {"host": "10.0.0.0/8"}})["count"] == 1


def test_no_pipeline_block_alias_or_template_reaches_the_copy(docs, index, pipeline, template):
    docs.create({"default_pipeline": pipeline, "final_pipeline": pipeline})
    docs.put("1", REEF)
    docs.client.indices.put_alias(index=index, name=f"{index}-public")
    docs.client.indices.put_settings(index=index, settings={"blocks.write": True})
    given = {"aliases": {f"{index}-all": {}}, "settings": {"final_pipeline": pipeline}}
    template(index_patterns=[f"{docs.copy}*"], template=given, priority=500)
    assert docs.run() == {"written": 1}
    made = concrete(docs)
    assert set(made.aliases) == {docs.copy}
    assert not [name for name in made.server_settings if "pipeline" in name or "blocks" in name]
    assert docs.get("1", index=docs.copy)["_source"]["runs"] == 2


@pytest.fixture
def search_pipeline(docs, index):
    """The index's searches rename `text` and hide the document "hidden"."""

    def send(method, **body):
        headers = {"content-type": "application/json"}
        docs.client.perform_request(method, f"/_search/pipeline/{index}", headers=headers, **body)

    hide = {"filter_query": {"query": {"bool": {"must_not": {"ids": {"values": ["hidden"]}}}}}}
    rename = {"rename_field": {"field": "text", "target_field": "shown", "ignore_missing": True}}
    try:
        send("PUT", body={"request_processors": [hide], "response_processors": [rename]})
    except ApiError:
        pytest.skip("this server has no search pipelines")
    docs.create({"search.default_pipeline": index})
    yield
    send("DELETE")


@pytest.mark.parametrize("way", [{}, {"in_place": True, "versions": "external"}])
@pytest.mark.usefixtures("search_pipeline")
def test_reads_bypass_a_search_pipeline(docs, way):
    for id in ("shown", "hidden"):
        docs.put(id, REEF)
    assert docs.run(**way) == {"written": 2}
    for id in ("shown", "hidden"):
        source = docs.get(id, index=docs.index if way else docs.copy)["_source"]
        assert source.keys() == {"text", "index_terms"}


def test_a_delete_by_query_meets_no_write_of_ours(docs, intercept):
    def delete(_):
        query = {"range": {"_seq_no": {"lt": 80}}}
        assert docs.client.delete_by_query(index=docs.index, query=query)["deleted"] == 80

    docs.fill(100)
    intercept(WRITE, delete)
    docs.run()
    assert len(docs.copied()) == 20


def test_conditional_and_external_writes_of_the_application_all_succeed(docs):
    docs.create({"gc_deletes": "0s"})
    docs.put("counted", REEF, version=1, version_type="external")
    docs.put("same", REEF, version=7, version_type="external_gte")
    docs.put("locked", REEF)
    seen = docs.get("locked")
    docs.run()
    docs.put("counted", BEES, version=2, version_type="external")
    docs.put("same", BEES, version=7, version_type="external_gte")
    docs.put("locked", BEES, if_seq_no=seen["_seq_no"], if_primary_term=seen["_primary_term"])
    assert docs.enriched() == 3  # An overwrite leaves no document without terms meanwhile.
    docs.run()
    assert {text for _, text in docs.copied()} == {BEES}


def test_a_source_can_be_copied_to_a_strict_index_and_a_copy_to_a_loose_one(docs, index):
    docs.put("1", REEF)
    docs.run()
    strict = {"dynamic": "strict", "properties": {"text": {"type": "text"}}}
    docs.client.indices.create(index=f"{index}-strict", mappings=strict)
    docs.put("1", docs.get("1")["_source"], index=f"{index}-strict")
    docs.put("1", docs.get("1", index=docs.copy)["_source"], index=f"{index}-loose")
    assert docs.run(f"{index}-loose") == {"written": 1}
    assert Searcher(docs.client, f"{index}-loose").search(SearchRequest()).facets


@pytest.mark.parametrize("seed", range(3))
def test_any_mix_of_writes_deletes_and_moves_is_followed(docs, monkeypatch, seed):
    monkeypatch.setattr(comparison, "FAN_OUT", 4)
    docs.create({"number_of_shards": 2})
    chance, routings = random.Random(seed), {}
    for turn in range(4):
        lines = []
        for _ in range(60):
            id = str(chance.randrange(40))
            if id in routings and chance.random() < 0.6:
                lines.append({"delete": {"_id": id, "routing": routings.pop(id)}})
            if chance.random() < 0.6:
                address = {"_id": id, "routing": routings.setdefault(id, chance.choice("abcd"))}
                lines += [{"index": address}, {"text": f"Reef {turn} {chance.random()}"}]
        docs.client.bulk(index=docs.index, operations=lines, refresh=True)
        docs.run()
        assert docs.copied() == docs.copied(docs.index)


def test_finding_a_delete_reads_only_that_id(docs, intercept):
    docs.fill(600)
    docs.run()
    docs.client.delete(index=docs.index, id="300")
    asked = []
    intercept('"ids"', asked.append)
    assert status(docs.client, docs.index, None).lag_documents == 1
    assert docs.run() == {"deleted": 1} and b'{"values":["300"]}' in asked[0]


def test_a_document_lost_from_the_copy_comes_back(docs):
    docs.fill(3)
    docs.run()
    made = concrete(docs).name
    docs.client.indices.put_settings(index=made, settings={"gc_deletes": "-1"})
    docs.client.delete(index=made, id="1")
    assert docs.run() == {"written": 1}


@pytest.mark.parametrize("change", ["edit", "delete", "settings"])
def test_a_late_task_puts_nothing_back(docs, intercept, change):
    def overtake(_):
        if change == "edit":
            docs.put("1", BEES)
        elif change == "delete":
            docs.client.delete(index=docs.index, id="1")
        docs.run(options={"top": 1} if change == "settings" else {})

    docs.put("1", BEES)
    docs.run()
    docs.put("1", REEF)
    feed = Feed(docs.client, Planner(docs.client, docs.index).prepare().routes[0])
    [shard] = feed.shards()
    [work] = feed.ranges(shard, [(0, 1)])
    intercept(WRITE, overtake)
    if change == "settings":
        with pytest.raises(Overtaken):
            enrich(docs.client, work)
    else:
        assert +enrich(docs.client, work).tally == {"superseded": 1}
    assert docs.copied() == {"edit": [("1", BEES)], "delete": [], "settings": [("1", REEF)]}[change]
    assert change != "settings" or len(docs.terms("1")["key"]) == 1


def test_after_a_slow_extraction_the_source_is_checked_again(docs, intercept, monkeypatch):
    docs.put("1", REEF)
    monkeypatch.setattr(copy, "FRESH_FOR", 0)
    intercept("_mget", lambda _: docs.client.delete(index=docs.index, id="1"))
    assert docs.run() == {"superseded": 1}


def test_a_copy_deleted_while_we_write_stays_deleted(docs, intercept):
    docs.put("1", REEF)
    intercept(WRITE, lambda _: docs.client.indices.delete(index=concrete(docs).name))
    with pytest.raises(MissingIndex):
        docs.run()
    assert not docs.client.indices.get(index=f"{docs.copy}*", expand_wildcards="all")


def test_a_dropped_source_empties_the_copy_and_its_successor_gets_the_settings(docs):
    docs.fill(3)
    docs.run(options={"top": 1})
    docs.client.indices.delete(index=docs.index)
    assert docs.run() == docs.run() == {} and docs.copied() == []
    assert not docs.client.indices.exists(index=docs.index)
    docs.put("0", BEES)
    docs.run()
    assert docs.copied() == [("0", BEES)] and len(docs.terms("0")["key"]) == 1


def test_the_old_copy_is_searched_until_its_replacement_is_full(docs, index, intercept):
    docs.client.indices.create(index=f"{index}-1", aliases={index: {}})
    docs.put("old", REEF)
    docs.run()
    docs.client.indices.put_alias(index=concrete(docs).name, name=f"{index}-site")
    docs.put("new", BEES, index=f"{index}-2")
    swap = [
        {"remove_index": {"index": f"{index}-1"}},
        {"add": {"index": f"{index}-2", "alias": index}},
    ]
    docs.client.indices.update_aliases(actions=swap)
    meanwhile = []
    intercept(WRITE, lambda _: meanwhile.extend(docs.copied()))
    docs.run()
    assert meanwhile == [("old", REEF)]
    assert docs.copied() == docs.copied(f"{index}-site") == [("new", BEES)]


def test_a_source_restored_from_a_snapshot_is_followed(docs, index):
    snapshots, where = docs.client.snapshot, {"repository": index, "snapshot": "one"}
    try:
        snapshots.create_repository(
            name=index, body={"type": "fs", "settings": {"location": index}}
        )
    except ApiError:
        pytest.skip("this server has no folder for snapshots")
    docs.put("1", REEF)
    snapshots.create(**where, indices=index, include_global_state=False, wait_for_completion=True)
    for id in "1112":
        docs.put(id, BEES)
    docs.run()
    docs.client.indices.close(index=index)
    snapshots.restore(**where, wait_for_completion=True)
    snapshots.delete_repository(name=index)
    for id in "3456":
        docs.put(id, REEF)
    docs.run()
    assert docs.copied() == [(id, REEF) for id in "13456"]


def test_an_aliass_filter_is_honoured_as_documents_move(docs, index):
    for tenant in "ab":
        docs.put(tenant, {"text": REEF, "tenant": tenant})

    def run(tenant):
        docs.client.indices.put_alias(
            index=index, name=f"{index}-a", filter={"term": {"tenant": tenant}}
        )
        docs.run(f"{index}-a")
        return [id for id, _ in docs.copied(f"{docs.copy}-a")]

    assert run("a") == ["a"]
    for id, tenant in ("ab", "ba"):
        docs.client.update(index=index, id=id, doc={"tenant": tenant})
    assert run("a") == ["b"]
    assert status(docs.client, f"{index}-a", None).documents == 1
    assert run("b") == ["a"]


def test_a_pattern_takes_no_copy_as_a_source_and_keeps_equal_ids_apart(docs, index):
    docs.put("1", REEF, index=f"{index}-1")
    docs.put("1", BEES, index=f"{index}-2")
    docs.run(f"{index}-1")
    assert docs.run(f"*{index}*") == {"written": 2} and docs.run(f"*{index}*") == {}
    assert docs.copied(default_alias(f"*{index}*")) == [("1", REEF), ("1", BEES)]


def test_every_name_gets_a_legal_name_of_its_own():
    aliases = [default_alias(name) for name in ("*", "_all", "a*", "a", "a,b", "a-b", "é" * 120)]
    assert len(set(aliases)) == len(aliases) and aliases[3] == "enriched-a"
    assert not any(set(alias) & set("*,") or len(alias.encode()) > 240 for alias in aliases)


def test_a_second_copy_starts_from_nothing_and_is_remembered(docs, index):
    docs.put("1", REEF)
    docs.run()
    assert docs.run(into=f"{index}-site") == {"written": 1}
    docs.put("2", BEES)
    docs.run()
    assert (len(docs.copied(f"{index}-site")), len(docs.copied())) == (2, 1)
    for name in (index, f"{index}-site"):
        assert Searcher(docs.client, name).search(SearchRequest()).total == 2
        assert status(docs.client, name, None).copy == f"{index}-site"


def test_an_index_that_is_not_ours_is_never_written_to_or_deleted(docs, index):
    docs.put("1", REEF)
    docs.put("theirs", BEES, index=docs.copy, refresh=True)
    for choices in ({}, {"enabled": False}, {"rebuild": True}, {"into": index}):
        with pytest.raises(IndexerError, match="not ours"):
            docs.run(**choices)
    assert docs.copied() == [("theirs", BEES)]

    docs.run(into=f"{index}-site")
    backup = {"index": f"{index}-site-backup"}
    mapping = concrete(docs, f"{index}-site").mapping
    docs.client.indices.create(**backup, mappings=mapping, settings=analysis_settings("english"))
    docs.run(enabled=False)
    assert docs.client.indices.exists(**backup)


def test_two_processes_that_start_together_share_one_new_copy(docs, intercept):
    docs.put("1", REEF)
    intercept("_index_template", lambda _: None)
    # The first has created the index, and the second publishes it before the first has checked it.
    intercept("_index_template", lambda _: docs.run())
    docs.run()
    assert docs.copied() == [("1", REEF)]


def test_a_source_with_excluded_fields_is_copied_and_status_names_them(docs):
    docs.create(_source={"excludes": ["secret*"]})
    docs.put("1", {"text": REEF, "secret": {"code": "kept"}})
    assert docs.run() == {"written": 1}
    assert status(docs.client, docs.index, None).fields_not_copied == ["secret.code"]
    assert docs.client.count(index=docs.index, query={"match": {"secret.code": "kept"}})["count"]


def test_documents_that_do_not_fit_leave_no_older_text_behind(docs):
    docs.create(dynamic=False)
    docs.put("odd", BEES)
    docs.run()
    docs.put("odd", {"text": REEF, "maker": "a name"})
    docs.put("comment", f'{{"text": /* allowed by the server */ "{REEF}"}}')
    docs.put("malformed", {"text": REEF, "year": "unknown"})
    docs.client.indices.put_mapping(
        index=docs.index, properties={"year": {"type": "long"}, "maker": {"type": "object"}}
    )
    assert docs.run() == {"written": 2, "failed": 1}
    assert docs.copied() == [("comment", REEF), ("malformed", REEF), ("odd", None)]
    assert docs.run() == {} and "maker" in docs.terms("odd")["failed"]


def test_a_copy_that_cannot_fit_is_refused(docs, intercept):
    docs.fill(10)
    full = {"fs": {"total": {"total_in_bytes": 10**9, "available_in_bytes": 100}}}
    intercept("_nodes", lambda _: (200, {"nodes": {"one": full}}))
    with pytest.raises(IndexerError, match="of disk"):
        docs.run()
    assert not docs.client.indices.exists(index=docs.copy)


@pytest.mark.parametrize(
    ("watermark", "headroom", "reserve"),
    [("90%", "-1", 10_240), ("0.75", "-1b", 25_600), ("2kb", "-1", 2048), ("50%", "1KB", 1024)],
)
def test_watermarks_in_every_form(watermark, headroom, reserve):
    assert disk._reserve(102_400, watermark, headroom) == reserve


def test_a_rebuild_pauses_nobody_and_keeps_its_definition(docs, intercept):
    docs.put("1", {"text": REEF, "code": "X 1"})
    docs.run()
    before, old = docs.state(), concrete(docs).name
    keyword = Definition({"number_of_shards": 2}, {"properties": {"code": {"type": "keyword"}}})
    meanwhile = []
    intercept(WRITE, lambda _: meanwhile.append((docs.run(), concrete(docs).name)))
    assert docs.run(rebuild=True, definition=keyword) == {"written": 1}
    assert meanwhile == [({}, old)] and docs.state() == before
    assert not docs.client.indices.exists(index=old)
    docs.put("2", {"text": BEES, "code": "X 1", "new": 1})
    assert docs.run() == {"written": 1}
    assert docs.client.count(index=docs.copy, query={"term": {"code": "X 1"}})["count"] == 2


def test_a_rebuild_that_fails_or_is_killed_changes_nothing(docs):
    docs.put("1", {"text": REEF, "code": "X 1"})
    docs.run()
    old = concrete(docs).name
    unfit = Definition(mappings={"properties": {"code": {"type": "object"}}})
    with pytest.raises(IndexerError, match="refuses document '1'"):
        docs.run(rebuild=True, definition=unfit)
    assert list(docs.client.indices.get(index=f"{docs.copy}*", expand_wildcards="all")) == [old]

    Planner(docs.client, docs.index, Choices(rebuild=True)).prepare()
    assert "rebuild" in status(docs.client, docs.index, None).problems[0]
    docs.run(rebuild=True)
    assert len(docs.client.indices.get(index=f"{docs.copy}*", expand_wildcards="all").body) == 1


def test_stored_embeddings_are_read_so_that_no_inference_runs_again(docs, intercept):
    docs.put("1", REEF, refresh=True)
    semantic = {
        "properties": {"text": {"type": "text", "fields": {"it": {"type": "semantic_text"}}}}
    }
    index = replace(concrete(docs, docs.index), mapping=semantic)
    source = {"text": REEF, "_inference_fields": {"text.it": {"inference": {"chunks": {}}}}}
    hit = {"_id": "1", "_version": 1, "_seq_no": 0, "_primary_term": 1, "_source": source}
    answer = {"timed_out": False, "_shards": {"successful": 1}, "hits": {"hits": [hit]}}
    intercept("exclude_vectors", lambda _: (400, {"error": {"reason": "unknown key"}}))
    intercept("_inference_fields", lambda _: (200, answer))
    [[document]] = ShardReader(docs.client, index, 0, with_vectors=True).pages((-1, 0))
    assert document.source == source
