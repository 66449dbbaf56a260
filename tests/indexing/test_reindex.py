import json
import signal
import subprocess
from dataclasses import replace

import pytest
from elastic_transport import Urllib3HttpNode

from indexer import Extractor, IndexerError
from indexer.changes import feed, reader
from indexer.cluster.catalog import describe
from indexer.cluster.settings import save
from indexer.core.documents import MAX_CHARACTERS
from indexer.enrichment import enrich
from indexer.enrichment.choices import Choices
from indexer.enrichment.planner import Planner
from indexer.enrichment.progress import ProgressFile
from indexer.enrichment.reindex import reindex
from indexer.extraction.stages import Stages
from indexer.queueing.status import status
from indexer.search import Searcher, SearchRequest
from indexer.text.languages import LANGUAGES
from tests.processes import eventually, run_cli, start_cli
from tests.writers import Audit, Writers

REEF = "Coral reefs suffer from ocean warming."
BEES = "Honey bees carry pollen grains between apple orchards."


@pytest.mark.slow
def test_from_dry_run_to_removal_at_the_command_line(cli, docs):
    docs.create(dynamic="strict", _meta={"owner": "shop"}, properties={"title": {"type": "text"}})
    docs.put("1", {"title": "Reef decline", "text": REEF})
    untouched = docs.state()

    preview = cli("reindex", docs.index, "--dry-run").stdout
    assert f"1 of 1 documents would get new terms in {docs.copy}" in preview
    assert "ocean warming" in preview and "KB of disk" in preview
    assert not docs.client.indices.exists(index=docs.copy)

    first = cli("reindex", docs.index)
    assert "title, text" in first.stderr and first.stdout == f"{docs.index}: 1 written\n"
    assert "access rules" in first.stderr
    expected = Extractor().extract(REEF, title="Reef decline")
    assert docs.terms("1")["phrase"] == [each.phrase for each in expected]

    again = cli("reindex", docs.index, "--fields", "title,text")
    assert "nothing to do" in again.stdout and not again.stderr
    shown = cli("status", docs.index).stdout
    assert "1 of 1 (100%)" in shown and docs.copy in shown

    assert "would be deleted" in cli("reindex", docs.index, "--remove", "--dry-run").stdout
    cli("reindex", docs.index, "--remove")
    assert not docs.client.indices.get(index=f"{docs.copy}*", expand_wildcards="all")
    assert docs.run() == {"written": 1}
    assert docs.state() == untouched


def test_only_changed_text_or_settings_extract_again(docs, monkeypatch):
    def extract(self, documents, vocabulary, extract=Stages.extract):
        extracted.extend(document.text for document in documents)
        return extract(self, documents, vocabulary)

    docs.fill(5)
    docs.run()
    extracted = []
    monkeypatch.setattr(Stages, "extract", extract)
    docs.client.update(index=docs.index, id="1", doc={"text": BEES})
    docs.client.update(index=docs.index, id="2", doc={"views": 1})
    assert docs.run() == {"written": 2} and extracted == [BEES]
    assert "honey bee" in docs.keys("1")
    assert docs.run(options={"top": 1}) == {"written": 5}
    assert docs.run() == {} and len(docs.terms("1")["key"]) == 1


def test_without_its_saved_progress_a_run_scans_and_writes_nothing(docs):
    docs.fill(5)
    docs.run()
    ProgressFile(describe(docs.client, docs.copy)[0].uuid).path.unlink()
    assert docs.run() == {"current": 5}


@pytest.mark.slow
def test_ctrl_c_and_resume(docs, server_url):
    docs.fill(20_000)
    env = {"INDEXER_URL": server_url}
    with start_cli("reindex", docs.index, "--jobs", 1, env=env, stderr=subprocess.PIPE) as process:
        # A range counts as done a little after it is written, so wait for the one after it.
        eventually(lambda: docs.enriched() >= 2000)
        process.send_signal(signal.SIGINT)
        said = process.communicate()[1]
    assert process.returncode == 130 and "carries on" in said and "Traceback" not in said
    assert 0 < docs.run().total() <= 19_500
    assert docs.enriched() == 20_000


def test_ranges_hold_a_batch_however_sparse_the_history(docs, monkeypatch):
    monkeypatch.setitem(feed.BATCH_DOCUMENTS, "static", 10)
    docs.create({"refresh_interval": -1, "max_result_window": 11})
    docs.fill(25)
    for _ in range(20):
        docs.fill(4)
    changes = feed.Feed(docs.client, Planner(docs.client, docs.index).prepare().routes[0])
    [shard] = changes.shards()
    ranges = list(changes.ranges(shard, [(-1, shard.checkpoint)]))
    assert [changes.count(shard, [each.interval]) for each in ranges] == [10, 10, 5]
    assert docs.run() == {"written": 25}


def test_empty_and_oversized_texts(docs):
    docs.create(properties={"text": {"type": "text", "index": False}})
    docs.put("none", {"text": None})
    docs.put("huge", "x" * (MAX_CHARACTERS + 1))
    assert docs.run(fields=["text"]) == {"written": 1, "skipped": 1}
    found = status(docs.client, docs.index, None)
    assert (found.no_text, found.enriched, found.coverage) == (1, 0, 0)
    [reason] = found.skipped_reasons
    assert reason.ids == ["huge"] and "5,000,000 characters" in reason.reason


def test_an_alias_over_several_indices_with_shards_and_routing(client, index, docs):
    for part in (f"{index}-1", f"{index}-2"):
        client.indices.create(index=part, aliases={index: {}}, settings={"number_of_shards": 3})
        for n in range(9):
            docs.put(n, REEF, index=part, routing=f"tenant {n}")
    assert docs.run() == {"written": 18}
    assert docs.enriched() == client.count(index=index)["count"] == 18


def test_a_data_stream_and_its_rollover(client, index, docs, template):
    template(index_patterns=[index], data_stream={})
    docs.put("1", {"@timestamp": "2024-01-01", "text": REEF}, op_type="create")
    docs.run(options={"top": 1})
    oldest = client.indices.rollover(alias=index)["old_index"]
    docs.put("1", {"@timestamp": "2024-01-02", "text": BEES}, op_type="create")
    assert docs.run() == {"written": 1}
    assert docs.copied() == [("1", REEF), ("1", BEES)] and docs.settings().options.top == 1
    client.indices.delete(index=oldest)
    docs.run()
    assert docs.copied() == [("1", BEES)]


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.slow
def test_under_live_writers(client, index, in_place):
    writers = Writers(client, index, documents=400, pause=0, in_place=in_place)
    choices = Choices(in_place=True, versions="external") if in_place else Choices()
    writers.create_index()
    writers.load()
    with writers:
        while min(writers.operations[kind] for kind in writers.ids) < 100:
            reindex(client, index, choices)
    reindex(client, index)
    assert writers.audit() == Audit()


def test_a_document_that_raises_is_marked_and_a_rescan_tries_it_again(docs, monkeypatch):
    def extract(self, documents, vocabulary, extract=Stages.extract):
        assert not any("bees" in document.text for document in documents), "stung"
        return extract(self, documents, vocabulary)

    docs.put("good", REEF)
    docs.put("bad", BEES)
    with monkeypatch.context() as patch:
        patch.setattr(Stages, "extract", extract)
        assert docs.run() == {"written": 1, "failed": 1}
    assert "AssertionError: stung" in docs.terms("bad")["failed"]
    assert docs.run() == {}
    assert docs.run(rescan=True) == {"written": 1, "current": 1}


def test_a_broken_node_marks_no_document(docs, monkeypatch):
    docs.put("1", REEF)
    docs.run()
    docs.put("1", BEES)
    monkeypatch.setattr(Stages, "extract", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        docs.run()
    assert not docs.terms("1")["failed"]


@pytest.mark.slow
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
        docs.run()
    assert not docs.terms("1")


def test_a_node_with_other_weights_says_so_instead_of_writing(docs):
    docs.put("1", REEF)
    [route] = Planner(docs.client, docs.index).prepare().routes
    save(docs.client, route.destination.name, replace(route.settings, weights="0123456789ab"))
    with pytest.raises(IndexerError, match=r"model files .* differ from the index's \(0123"):
        docs.run(options={"top": 3})
    assert not docs.terms("1")
    assert docs.run(options={"model": LANGUAGES["en"].model}) == {"written": 1}


def test_a_model_that_does_not_load_never_reaches_the_index(docs, tmp_path):
    docs.put("1", REEF)
    with pytest.raises(IndexerError):
        docs.run(options={"encoder": "contextual", "model": str(tmp_path)})
    assert not docs.client.indices.exists(index=docs.copy)


def test_a_pattern_leaves_dot_indices_alone(client, index):
    hidden = f".{index}"
    client.indices.create(index=index)
    client.indices.create(index=hidden)
    try:
        assert [each.name for each in describe(client, f"*{index}")] == [index]
        assert [each.name for each in describe(client, hidden)] == [hidden]
    finally:
        client.indices.delete(index=hidden)


@pytest.mark.parametrize(
    "settings", [{"translog.durability": "async", "translog.sync_interval": "100ms"}, {}]
)
def test_closing_and_opening_loses_no_change(docs, settings):
    docs.create(settings)
    docs.put("1", REEF)
    eventually(lambda: docs.run()["written"])
    docs.client.indices.close(index=docs.index)
    with pytest.raises(IndexerError, match="closed"):
        docs.run()
    docs.client.indices.open(index=docs.index)
    docs.put("1", BEES)
    eventually(lambda: docs.run()["written"])
    assert "honey bee" in docs.keys("1")


def test_a_closed_or_read_only_index_behind_a_pattern_stops_no_other(docs, index, caplog):
    for part in "123":
        docs.put(part, REEF, index=f"{index}-{part}")
    docs.client.indices.close(index=f"{index}-3")
    docs.client.indices.put_settings(index=f"{index}-2", settings={"blocks.read_only": True})
    try:
        assert docs.run(f"{index}-*", into=docs.copy) == {"written": 2}
    finally:
        docs.client.indices.put_settings(
            index=f"{index}-2", settings={"index.blocks.read_only": False}
        )
    assert f"{index}-3 is closed" in caplog.text
    docs.client.indices.close(index=f"{index}-1")
    docs.run(f"{index}-*")
    assert [id for id, _ in docs.copied()] == ["1", "2"]


def test_reads_are_bounded_by_size(docs, monkeypatch):
    def recording(node, *arguments, perform=Urllib3HttpNode.perform_request, **options):
        sizes.append(len((response := perform(node, *arguments, **options)).body))
        return response

    docs.create(dynamic=False)
    for n in range(30):
        docs.put(n, {"text": REEF, "attachment": "x" * 100_000})
    sizes = []
    monkeypatch.setattr(reader, "PAGE_CHARACTERS", 250_000)
    monkeypatch.setattr(Urllib3HttpNode, "perform_request", recording)
    assert docs.run() == {"written": 30}
    assert max(sizes) < 250_000


@pytest.mark.slow
def test_150_documents_of_5_mb_leave_the_server_alive(docs):
    docs.create(dynamic=False)
    for n in range(150):
        docs.put(n, {"text": REEF, "attachment": "x" * 5_000_000})
    assert docs.run() == {"written": 150}


@pytest.mark.parametrize("way", [{}, {"in_place": True, "versions": "internal"}])
def test_a_deeply_nested_document_blocks_no_other(docs, way):
    docs.create(properties={"tree": {"enabled": False}})
    tree = '{"a":' * 990 + "0.5" + "}" * 990
    docs.put("deep", f'{{"text": "{REEF}", "tree": {tree}}}')
    docs.put("plain", BEES)
    assert docs.run(**way) == {"written": 2}


def test_long_lists_stay_out_of_the_mapping(docs):
    docs.put("1", REEF)
    synonyms = [("atoll", "coral reef"), *((f"a{n}", f"b{n}") for n in range(5_000))]
    docs.run(options={"synonyms": synonyms})
    assert len(docs.client.indices.get_mapping(index=docs.copy).body.raw) < 5000
    docs.run(options={"blocked": ["ocean warming"]})
    assert docs.terms("1")["key"][0] == "atoll" and "ocean warming" not in docs.keys("1")
    assert Searcher(docs.client, docs.index).search(SearchRequest(facets=("coral reefs",))).total
    docs.run(options={"blocked": [], "synonyms": []})
    assert set(docs.terms("1")["key"]) == {"coral reef", "ocean warming"}
