import json
import signal
import subprocess

import pytest

from indexer import Extractor, IndexerError
from indexer.changes import feed
from indexer.cluster import settings
from indexer.cluster.catalog import describe
from indexer.core.documents import MAX_CHARACTERS
from indexer.enrichment import enrich
from indexer.enrichment.prepare import Choices, prepare
from indexer.enrichment.progress import ProgressFile
from indexer.enrichment.reindex import reindex
from indexer.extraction.stages import Stages
from indexer.queueing.status import status
from tests.processes import eventually, run_cli, start_cli
from tests.writers import Audit, Writers

REEF = "Coral reefs suffer from ocean warming."
BEES = "Honey bees carry pollen grains between apple orchards."


def run(docs, **request):
    return +reindex(docs.client, docs.index, Choices(**request))


def test_from_dry_run_to_removal_at_the_command_line(cli, docs):
    docs.create(dynamic="strict", _meta={"owner": "shop"}, properties={"title": {"type": "text"}})
    source = {"title": "Reef decline", "text": REEF}
    docs.put("1", source)
    untouched = docs.state()

    preview = cli("reindex", docs.index, "--dry-run").stdout
    assert "1 of 1 documents would get new terms" in preview and "ocean warming" in preview
    assert docs.state() == untouched

    first = cli("reindex", docs.index)
    assert "title, text" in first.stderr and first.stdout == f"{docs.index}: 1 written\n"
    expected = Extractor().extract(REEF, title="Reef decline")
    assert docs.terms("1")["phrase"] == [each.phrase for each in expected]
    assert describe(docs.client, docs.index)[0].mapping["_meta"]["owner"] == "shop"

    enriched = docs.state()
    assert "nothing to do" in cli("reindex", docs.index, "--fields", "title,text").stdout
    assert docs.state() == enriched
    assert "1 of 1 (100%)" in cli("status", docs.index).stdout

    assert "would lose their terms" in cli("reindex", docs.index, "--remove", "--dry-run").stdout
    cli("reindex", docs.index, "--remove")
    assert docs.get("1")["_source"] == source and docs.get("1")["_version"] == 1
    assert run(docs) == {"written": 1}


def test_only_changed_text_or_settings_extract_again(docs):
    docs.fill(5)
    run(docs)
    docs.client.update(index=docs.index, id="1", doc={"text": BEES})
    docs.client.update(index=docs.index, id="2", doc={"views": 1})
    assert run(docs) == {"written": 1, "current": 1}
    assert "honey bee" in docs.keys("1")
    assert run(docs, options={"top": 1}) == {"written": 5}
    assert run(docs) == {} and len(docs.terms("1")["key"]) == 1


def test_without_its_saved_progress_a_run_scans_and_writes_nothing(docs):
    docs.fill(5)
    run(docs)
    ProgressFile(describe(docs.client, docs.index)[0].uuid).path.unlink()
    before = docs.state()
    assert run(docs) == {"current": 5}
    assert docs.state() == before


def test_ctrl_c_and_resume(docs, server_url):
    docs.fill(6000)
    env = {"INDEXER_URL": server_url}
    with start_cli("reindex", docs.index, "--jobs", 1, env=env, stderr=subprocess.PIPE) as process:
        eventually(lambda: docs.enriched() >= 1000)
        process.send_signal(signal.SIGINT)
        said = process.communicate()[1]
    assert process.returncode == 130 and "carries on" in said and "Traceback" not in said
    assert 0 < run(docs).total() <= 5500
    assert docs.enriched() == 6000


def test_ranges_hold_a_batch_however_sparse_the_history(docs, monkeypatch):
    monkeypatch.setitem(feed.BATCH_DOCUMENTS, "static", 10)
    docs.create({"refresh_interval": -1, "max_result_window": 11})
    docs.fill(25)
    for _ in range(20):
        docs.fill(4)
    changes = feed.Feed(docs.client, *prepare(docs.client, docs.index)[0])
    [shard] = changes.whole()
    ranges = list(changes.ranges(shard, [(-1, shard.checkpoint)]))
    assert [changes.count(shard, [each.interval]) for each in ranges] == [10, 10, 5]
    assert run(docs) == {"written": 25}


def test_fields_are_chosen_by_what_they_hold(docs):
    docs.create(properties={"all": {"type": "text"}, "text": {"type": "text", "copy_to": "all"}})
    for n in range(25):
        short = {"title": "Reefs", "author": "A. Name", "link": f"https://site.invalid/{n}"}
        docs.put(n, {**short, "text": REEF, "parts": [{"body": BEES}, {"body": None}], "year": n})
    run(docs)
    assert settings.load(docs.client, docs.index).fields == ("title", "parts.body", "text")
    assert "honey bee" in docs.keys("3") and "coral reef" in docs.keys("3")


def test_empty_and_oversized_texts(docs):
    docs.create(properties={"text": {"type": "text", "index": False}})
    docs.put("none", {"text": None})
    docs.put("huge", "x" * (MAX_CHARACTERS + 1))
    assert run(docs, fields=["text"]) == {"written": 1, "skipped": 1}
    [reason] = status(docs.client, docs.index, None).skipped_reasons
    assert reason.ids == ["huge"] and "5,000,000 characters" in reason.reason


def test_an_alias_over_several_indices_with_shards_and_routing(client, index, docs):
    for part in (f"{index}-1", f"{index}-2"):
        client.indices.create(index=part, aliases={index: {}}, settings={"number_of_shards": 3})
        for n in range(9):
            docs.put(n, REEF, index=part, routing=f"tenant {n}")
    assert run(docs) == {"written": 18}
    assert docs.enriched() == client.count(index=index)["count"] == 18


def test_a_data_stream_and_its_rollover(client, index, docs):
    client.indices.put_index_template(name=index, index_patterns=[index], data_stream={})
    try:
        docs.put("1", {"@timestamp": "2024-01-01", "text": REEF}, op_type="create")
        run(docs, options={"top": 1})
        newest = client.indices.rollover(alias=index)["new_index"]
        docs.put("2", {"@timestamp": "2024-01-02", "text": BEES}, op_type="create")
        assert run(docs) == {"written": 1}
        assert len(docs.terms("2", index=newest)["key"]) == 1 and docs.enriched() == 2
    finally:
        client.indices.delete_data_stream(name=index)
        client.indices.delete_index_template(name=index)


def test_under_live_writers(client, index):
    writers = Writers(client, index, documents=400, pause=0)
    writers.create_index()
    writers.load()
    with writers:
        while min(writers.operations[kind] for kind in writers.ids) < 100:
            reindex(client, index)
    reindex(client, index)
    assert writers.audit() == Audit()


def test_a_document_that_raises_is_marked_and_a_rescan_tries_it_again(docs, monkeypatch):
    def extract(self, documents, extract=Stages.extract):
        assert not any("bees" in document.text for document in documents), "stung"
        return extract(self, documents)

    docs.put("good", REEF)
    docs.put("bad", BEES)
    with monkeypatch.context() as patch:
        patch.setattr(Stages, "extract", extract)
        assert run(docs) == {"written": 1, "failed": 1}
    assert "AssertionError: stung" in docs.terms("bad")["failed"]
    assert run(docs) == {}
    assert run(docs, rescan=True) == {"written": 1, "current": 1}


def test_a_broken_node_marks_no_document(docs, monkeypatch):
    docs.put("1", REEF)
    run(docs)
    docs.put("1", BEES)
    monkeypatch.setattr(Stages, "extract", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run(docs)
    assert not docs.terms("1")


def test_a_document_that_kills_its_process_is_isolated(docs, server_url, poisoned):
    docs.fill(20)
    docs.put("10", "POISON")
    env = {"INDEXER_URL": server_url}
    result = run_cli("reindex", docs.index, env=env | poisoned, check=False)
    assert result.returncode == 1 and "1 failed" in result.stdout
    found = json.loads(run_cli("status", docs.index, "--json", env=env).stdout)
    assert (found["enriched"], found["failed"], found["lag_documents"]) == (19, 1, 0)
    assert found["failed_reasons"][0]["ids"] == ["10"]


def test_an_older_release_stands_back(docs, monkeypatch):
    docs.put("1", REEF)
    monkeypatch.setattr(enrich, "REVISION", 0)
    with pytest.raises(IndexerError, match="upgrade this node"):
        run(docs)
    assert not docs.terms("1")


def test_a_model_that_does_not_load_never_reaches_the_index(docs, tmp_path):
    docs.put("1", REEF)
    before = docs.state()
    with pytest.raises(IndexerError):
        run(docs, options={"encoder": "contextual", "model": str(tmp_path)})
    assert docs.state() == before


def test_a_pattern_leaves_dot_indices_alone(client, index):
    hidden = f".{index}"
    client.indices.create(index=index)
    client.indices.create(index=hidden)
    try:
        assert [each.name for each in describe(client, f"*{index}")] == [index]
        assert [each.name for each in describe(client, hidden)] == [hidden]
    finally:
        client.indices.delete(index=hidden)


def test_a_read_only_index_that_needs_nothing_is_no_error(docs):
    docs.put("1", REEF)
    run(docs)
    docs.client.indices.put_settings(index=docs.index, settings={"index.blocks.write": True})
    assert run(docs, rescan=True) == {"current": 1}


@pytest.mark.parametrize(
    "settings", [{"translog.durability": "async", "translog.sync_interval": "100ms"}, {}]
)
def test_closing_and_opening_loses_no_change(docs, settings):
    docs.create(settings)
    docs.put("1", REEF)
    eventually(lambda: run(docs)["written"])
    docs.client.indices.close(index=docs.index)
    with pytest.raises(IndexerError, match="closed"):
        run(docs)
    docs.client.indices.open(index=docs.index)
    docs.put("1", BEES)
    eventually(lambda: run(docs)["written"])
    assert "honey bee" in docs.keys("1")
