"""Each way in which a write of ours could harm the application's, staged on the real server."""

import json
import time

import pytest

from indexer import IndexerError
from indexer.cluster.errors import MissingIndex, Outdated
from indexer.core import retries
from indexer.core.errors import Unavailable
from indexer.extraction.stages import Stages
from indexer.search import Searcher, SearchRequest
from indexer.sinks import in_place as sink

pytestmark = pytest.mark.slow

REEF = "Coral reefs suffer from ocean warming."
BEES = "Honey bees carry pollen grains between apple orchards."
WHOLE, PARTIAL = {}, {"gc_deletes": "0s"}
WRITE = "_bulk index_terms"
both_moments = pytest.mark.parametrize("moment", ["_mget", WRITE])
"""Before our last look at the document, and between that look and our write."""


@pytest.fixture(autouse=True)
def in_place(docs):
    docs.destination, docs.way = docs.index, {"in_place": True, "versions": "external"}


@pytest.fixture(params=["external", "internal", "format 1", "format 1, partial"])
def every_way(request, docs):
    docs.create(PARTIAL if "partial" in request.param else WHOLE)
    docs.way["versions"] = request.param
    if "format 1" in request.param:
        partial_updates(docs, created=True)


def partial_updates(docs, *, created=False):
    if not created:
        docs.create(PARTIAL)
    docs.mark_as_format_1()
    docs.way = {}


def run(docs, **choices):
    return docs.run(**docs.way, **choices)


def test_an_external_version_is_kept_and_the_next_write_accepted(docs):
    docs.put("1", REEF, version=41, version_type="external")
    run(docs)
    assert docs.get("1")["_version"] == 41
    assert "coral reef" in docs.keys("1")
    docs.put("1", BEES, version=42, version_type="external")


def test_every_other_field_reads_back_to_the_digit(docs):
    others = '"price":0.1234567890123456789012345678901,"code":1.10,"big":1E+400,"half":"é\\ud83d"'
    docs.create(dynamic=False)
    docs.put("1", f'{{\n "text": "{REEF}",\n {others}}}')
    assert run(docs) == {"written": 1}
    assert others.encode() in docs.get("1").raw


def test_a_partial_update_that_would_round_a_decimal_is_not_made(docs):
    partial_updates(docs)
    docs.put("long", f'{{"text": "{REEF}", "price": 0.1234567890123456789012}}')
    docs.put("short", f'{{"text": "{REEF}", "price": 0.25}}')
    assert run(docs) == {"written": 1, "rejected": 1}
    assert b"0.1234567890123456789012" in docs.get("long").raw


@pytest.mark.usefixtures("every_way")
@both_moments
def test_new_text_is_never_overwritten_or_given_the_old_terms(docs, intercept, moment):
    docs.put("1", REEF)
    intercept(moment, lambda _: docs.put("1", BEES))
    assert run(docs) == {"superseded": 1, "written": 1}
    assert docs.get("1")["_source"]["text"] == BEES
    assert "honey bee" in docs.keys("1") and "coral" not in docs.keys("1")


@pytest.mark.usefixtures("every_way")
@both_moments
def test_a_change_to_another_field_is_kept_at_no_new_extraction(docs, intercept, moment):
    docs.put("1", REEF)
    intercept(moment, lambda _: docs.client.update(index=docs.index, id="1", doc={"views": 5}))
    assert run(docs) == {"written": 1}
    assert docs.get("1")["_source"]["views"] == 5 and docs.keys("1")


@pytest.mark.usefixtures("every_way")
@both_moments
def test_a_delete_is_not_undone(docs, intercept, moment):
    docs.put("1", REEF)
    intercept(moment, lambda _: docs.client.delete(index=docs.index, id="1", refresh=True))
    assert run(docs) == {"superseded": 1}
    assert not docs.get("1")["found"]


def test_a_delete_under_the_same_version_is_not_undone_either(docs, intercept):
    same = {"version": 7, "version_type": "external_gte"}
    docs.put("1", REEF, **same)
    intercept(WRITE, lambda _: docs.client.delete(index=docs.index, id="1", **same))
    assert run(docs) == {"superseded": 1}
    assert not docs.get("1")["found"]


def test_a_look_that_has_grown_old_is_taken_again(docs, intercept, monkeypatch):
    docs.put("1", REEF)
    monkeypatch.setattr(sink, "FRESH_FOR", 1)
    intercept("_mget", lambda _: time.sleep(1.1))
    intercept("_mget", lambda _: docs.client.delete(index=docs.index, id="1"))
    assert run(docs) == {"superseded": 1}


def test_a_deleted_index_is_not_created_again(docs, intercept):
    docs.put("1", REEF)
    intercept("_mget", lambda _: docs.client.indices.delete(index=docs.index))
    with pytest.raises(MissingIndex):
        run(docs)
    assert not docs.client.indices.exists(index=docs.index)


@pytest.mark.usefixtures("every_way")
def test_an_index_deleted_in_the_last_instant_stays_deleted(docs, intercept):
    docs.put("1", REEF)
    intercept(WRITE, lambda _: docs.client.indices.delete(index=docs.index))
    with pytest.raises(MissingIndex):
        run(docs)
    assert not docs.client.indices.exists(index=docs.index)


def test_a_recreated_index_gets_nothing_of_the_old_one(docs, intercept):
    def recreate(_):
        docs.client.indices.delete(index=docs.index)
        docs.put("1", BEES)

    docs.put("1", REEF)
    intercept("_mget", recreate)
    with pytest.raises(Outdated):
        run(docs)
    assert docs.get("1")["_source"] == {"text": BEES}


def test_older_settings_never_overwrite_newer_terms(docs, intercept):
    docs.put("1", BEES)
    intercept("_mget", lambda _: run(docs, options={"top": 1}))
    with pytest.raises(Outdated):
        run(docs)
    assert len(docs.terms("1")["key"]) == 1


def test_older_terms_that_land_in_the_last_instant_are_replaced(docs, intercept):
    docs.put("1", BEES)
    intercept(WRITE, lambda _: run(docs, options={"top": 1}))
    with pytest.raises(Outdated):
        run(docs)
    assert len(docs.terms("1")["key"]) > 1
    assert run(docs) == {"written": 1} and len(docs.terms("1")["key"]) == 1


def test_an_overload_while_ranges_are_cut_is_waited_out(docs, intercept):
    docs.fill(1100)
    intercept(
        'preference= "from"', lambda _: (500, {"error": {"type": "any", "reason": "not now"}})
    )
    assert run(docs) == {"written": 1100}


@pytest.mark.parametrize("kind", ["default_pipeline", "final_pipeline"])
def test_a_pipeline_does_not_run_again(docs, pipeline, kind):
    docs.create({kind: pipeline})
    docs.way["versions"] = "internal"
    docs.put("1", REEF)
    run(docs)
    assert docs.get("1")["_source"]["runs"] == 1 and docs.keys("1")


def test_a_partial_update_leaves_nothing_of_the_old_terms(docs):
    partial_updates(docs)
    docs.put("1", REEF)
    run(docs)
    docs.client.update(index=docs.index, id="1", doc={"text": BEES})
    run(docs)
    assert "coral" not in json.dumps(docs.terms("1")).lower()
    run(docs, enabled=False)
    assert docs.enriched() == 0


def test_overload_inside_a_success_and_a_request_too_large_are_tried_again(docs, intercept):
    docs.fill(2)
    overload = {"index": {"status": 429, "error": {"type": "any", "reason": "queue is full"}}}
    intercept(WRITE, lambda _: (200, {"items": [overload] * 2}))
    intercept(WRITE, lambda _: (429, {"error": {"type": "any", "reason": "too much"}}))
    intercept(WRITE, lambda _: (413, {}))
    assert run(docs) == {"written": 2}


@pytest.mark.parametrize("block", ["write", "read_only_allow_delete"])  # 403; a full disk's 429.
def test_a_block_is_waited_out(docs, intercept, monkeypatch, block):
    def set_block(value):
        docs.client.indices.put_settings(
            index=docs.index, settings={f"index.blocks.{block}": value}
        )

    docs.put("1", REEF)
    monkeypatch.setattr(sink, "ROUNDS", 2)
    intercept(WRITE, lambda _: set_block(True))
    monkeypatch.setattr(retries, "RETRY_SECONDS", 0)
    with pytest.raises(Unavailable, match="blocked"):
        run(docs)
    monkeypatch.setattr(retries, "RETRY_SECONDS", 60)
    monkeypatch.setattr(retries.log, "warning", lambda *_: set_block(None))
    assert run(docs) == {"written": 1}


def test_a_partial_answer_does_not_pass_for_no_changes(docs, intercept):
    docs.put("1", REEF)
    partial = {"timed_out": False, "_shards": {"successful": 0}, "hits": {"hits": []}}
    intercept('preference= "track_total_hits":true', lambda _: None)  # For the progress bar.
    intercept("preference=", lambda _: (200, partial))
    assert run(docs) == {"written": 1}


def test_documents_that_cannot_be_written_are_left_alone_and_the_rest_done(docs):
    docs.create(dynamic=False)
    docs.put("comment", f'{{"text": /* allowed by the server */ "{REEF}"}}')
    docs.put("no longer fits", {"text": REEF, "year": "unknown"})
    docs.put("good", REEF)
    docs.client.indices.put_mapping(index=docs.index, properties={"year": {"type": "long"}})
    assert run(docs) == {"written": 1, "rejected": 2}
    docs.put("theirs", {"text": REEF, "index_terms": {"note": "the application's"}})
    assert run(docs) == {"rejected": 1}
    assert docs.terms("theirs") == {"note": "the application's"}


def test_internal_versions_write_on_the_condition_of_the_sequence_number(docs, intercept):
    docs.way["versions"] = "internal"
    docs.put("1", REEF, version=5, version_type="external_gte")
    intercept(WRITE, lambda _: docs.put("1", BEES, version=5, version_type="external_gte"))
    assert run(docs) == {"superseded": 1, "written": 1}
    assert docs.get("1")["_source"]["text"] == BEES


def test_from_dry_run_to_removal_at_the_command_line(cli, docs):
    docs.create(dynamic="strict", _meta={"owner": "shop"})
    docs.put("1", REEF)
    untouched, flags = docs.state(), ("--in-place", "--versions", "external")
    assert "needs --versions" in cli("reindex", docs.index, "--in-place", check=False).stderr
    assert "would gain the field" in cli("reindex", docs.index, *flags, "--dry-run").stdout
    assert docs.state() == untouched

    cli("reindex", docs.index, *flags)
    docs.put("2", BEES)
    assert "1 written" in cli("reindex", docs.index).stdout
    assert docs.enriched() == 2 and not docs.client.indices.exists(index=docs.copy)
    assert json.loads(docs.state()[1])[docs.index]["mappings"]["_meta"]["owner"] == "shop"

    cli("reindex", docs.index, "--remove")
    assert docs.get("1")["_source"] == {"text": REEF} and docs.get("1")["_version"] == 1
    assert docs.run() == {"written": 2}


def test_a_filtered_alias_puts_only_its_own_tenant_in_place(docs, index):
    for tenant in "ab":
        docs.put(tenant, {"text": REEF, "tenant": tenant})
        docs.client.indices.put_alias(
            index=index, name=f"{index}-{tenant}", filter={"term": {"tenant": tenant}}
        )
    assert run(docs, name=f"{index}-a") == {"written": 1}
    before = docs.state()
    assert docs.run(f"{index}-b") == {"written": 1} and docs.run() == {"written": 2}
    assert docs.state() == before and docs.keys("a") and not docs.terms("b")


def test_a_document_that_leaves_the_filter_meanwhile_is_left_alone(docs, index, intercept):
    docs.put("1", {"text": REEF, "tenant": "a"})
    docs.client.indices.put_alias(index=index, name=f"{index}-a", filter={"term": {"tenant": "a"}})
    intercept("_mget", lambda _: docs.put("1", {"text": REEF, "tenant": "b"}))
    assert run(docs, name=f"{index}-a") == {"superseded": 1} and not docs.terms("1")


@pytest.mark.usefixtures("every_way")
def test_a_dotted_target(docs):
    docs.put("1", {"text": REEF, "metadata": {"year": 2020}})
    if not docs.way:
        run(docs, enabled=False)
    run(docs, target="metadata.terms")
    metadata = docs.get("1")["_source"]["metadata"]
    assert metadata["year"] == 2020 and "coral reef" in metadata["terms"]["key"]
    assert Searcher(docs.client, docs.index).search(SearchRequest()).hits[0].keyphrases


def test_a_read_only_index_behind_a_pattern_stops_no_other(docs, index):
    for part in "12":
        docs.put("1", REEF, index=f"{index}-{part}")
    docs.client.indices.put_settings(index=f"{index}-2", settings={"blocks.write": True})
    with pytest.raises(IndexerError, match=f"{index}-2 is blocked"):
        run(docs, name=f"{index}-*")
    assert docs.keys("1", index=f"{index}-1")


def test_a_read_only_index_that_needs_nothing_is_no_error(docs):
    docs.put("1", REEF)
    run(docs)
    docs.client.indices.put_settings(index=docs.index, settings={"index.blocks.write": True})
    assert run(docs, rescan=True) == {"current": 1}


def test_the_way_from_in_place_to_a_copy(docs, monkeypatch):
    docs.put("1", REEF)
    run(docs)
    monkeypatch.setattr(Stages, "extract", lambda *_: 1 / 0)  # The terms are reused.
    assert docs.run(into=docs.copy) == {"written": 1}
    docs.run(in_place=True, enabled=False)
    assert docs.get("1")["_source"] == {"text": REEF}
    before = docs.state()
    docs.run()
    assert docs.state() == before and docs.keys("1", index=docs.copy)


def test_a_copy_that_was_left_behind_is_removed_by_its_own_name(docs):
    docs.put("1", REEF)
    docs.run()
    run(docs)
    before = docs.state()
    with pytest.raises(IndexerError, match=f"is the copy of {docs.index}"):
        run(docs, name=docs.copy, enabled=False)
    docs.run(docs.copy, enabled=False)
    assert docs.state() == before and not docs.client.indices.exists(index=docs.copy)


def test_a_new_index_takes_no_settings_from_a_copy_that_was_left_behind(docs, index):
    docs.client.indices.create(index=f"{index}-1", aliases={index: {"is_write_index": True}})
    docs.put("1", REEF)
    docs.run()
    run(docs, options={"top": 1})
    docs.client.indices.rollover(alias=index, new_index=f"{index}-2")
    docs.put("2", BEES)
    assert docs.run() == {"written": 1}
    assert len(docs.terms("2", index=f"{index}-2")["key"]) == 1
