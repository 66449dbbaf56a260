"""What commit 6504224 stored, from fixtures that it wrote, opens whole."""

import json
import tarfile
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from indexer.changes.feed import Range, read_shards
from indexer.cluster.catalog import fetch
from indexer.cluster.client import connect
from indexer.cluster.settings import from_mapping
from indexer.core.config import Server
from indexer.core.errors import IndexerError
from indexer.core.options import REVISION
from indexer.enrichment.enrich import enrich
from indexer.enrichment.progress import ProgressFile
from indexer.local import Engine, account
from indexer.queueing.broker import Broker
from indexer.queueing.ledger import Ledger
from indexer.search import Searcher, SearchRequest
from tests.indexing.stack import Stack
from tests.processes import eventually, run_cli

FIXTURES = Path(__file__).parents[1] / "format1"
INDEX = json.loads((FIXTURES / "index.json").read_text())
UUID, EPOCH = "2aZ-p_yYTM6DSyp7c_u46A", "ea46c4ea/0"


def restore_queue(broker):
    for key, (kind, value) in json.loads((FIXTURES / "redis.json").read_text()).items():
        if kind == "hash":
            broker.redis.hset(key, mapping=value)
        elif kind == "string":
            broker.redis.set(key, value)
        else:
            (broker.redis.rpush if kind == "list" else broker.redis.sadd)(key, *value)


def test_the_settings_keep_their_digest():
    assert from_mapping(INDEX["mappings"]).epoch == EPOCH


def test_the_queue_keeps_its_progress_and_its_ranges(own_broker):
    restore_queue(broker := Broker(own_broker.url))
    ledger = Ledger(broker, UUID)
    entries = ledger.read(EPOCH)
    assert list(entries.progress.done.values()) == [[(-1, 3)]]
    assert ledger.claim(entries.pending[0].range, "a message")


def test_the_index_stays_in_place_and_keeps_its_way_of_writing(docs):
    docs.client.indices.create(index=docs.index, mappings=INDEX["mappings"])
    for each in INDEX["documents"]:
        docs.put(each["_id"], each["_source"], version=each["_version"], version_type="external")
    docs.client.indices.refresh(index=docs.index)
    searcher = Searcher(docs.client, docs.index)
    assert [hit.id for hit in searcher.search(SearchRequest(facets=("electric car",))).hits] == [
        "car"
    ]
    assert docs.run() == ({"written": 1, "current": 2} if REVISION == 1 else {"written": 3})
    for each in INDEX["documents"]:
        found = docs.get(each["_id"])
        assert found["_version"] == each["_version"] and found["_source"]["index_terms"]["key"]
    assert not docs.client.indices.exists(index=docs.copy)


@pytest.mark.parametrize("dynamic", [True, "strict"])
def test_a_worker_that_is_upgraded_first_leaves_the_mapping_as_it_is(docs, dynamic):
    docs.create(dynamic=dynamic)
    docs.mark_as_format_1()
    docs.put("reef", "Coral reefs suffer from ocean warming.")
    [before] = fetch(docs.client, docs.index)
    [shard] = read_shards(docs.client, before)
    work = Range(
        index=docs.index,
        uuid=before.uuid,
        epoch=before.settings.epoch,
        shard=0,
        history=shard.history,
        after=-1,
        until=0,
    )
    docs.client.indices.refresh(index=docs.index)
    assert +enrich(docs.client, work).tally == {"written": 1}
    assert "coral reef" in docs.keys("reef")
    assert fetch(docs.client, docs.index)[0].mapping == before.mapping
    docs.client.indices.refresh(index=docs.index)
    assert +enrich(docs.client, replace(work, after=0, until=1)).tally == {"current": 1}
    docs.run()
    assert docs.terms("reef")["language"] == "en"


@pytest.mark.parametrize("obstacle", ["taken", "forbidden"])
def test_the_name_that_a_copy_would_have_is_no_obstacle(docs, intercept, obstacle):
    docs.create()
    docs.mark_as_format_1()
    docs.put("reef", "Coral reefs suffer from ocean warming.")
    if obstacle == "taken":
        docs.put("theirs", "An electric car is quiet.", index=docs.copy)
    else:
        intercept(docs.copy, lambda _: (403, {"error": {"type": "security_exception"}}))
    assert docs.run() == {"written": 1}


def test_a_new_index_beside_it_is_only_read(docs, index):
    docs.client.indices.create(index=f"{index}-1", mappings=INDEX["mappings"], aliases={index: {}})
    docs.put("old", "Coral reefs suffer from ocean warming.")
    docs.client.indices.create(index=f"{index}-2", aliases={index: {}})
    docs.put("new", new := {"text": "An electric car is quiet."}, index=f"{index}-2")
    docs.run()
    assert docs.get("new", index=f"{index}-2")["_source"] == new
    assert docs.keys("old", index=f"{index}-1")
    assert Searcher(docs.client, index).search(SearchRequest(facets=("EV",))).total == 1


def test_one_that_cannot_take_new_settings_does_not_hold_back_the_copy(docs, index):
    old = f"{index}-1"
    docs.client.indices.create(index=old, mappings=INDEX["mappings"], aliases={index: {}})
    docs.put("old", "Coral reefs suffer from ocean warming.", refresh=True)
    docs.client.indices.create(index=f"{index}-2", aliases={index: {}})
    docs.put("new", "An electric car is quiet.", index=f"{index}-2")
    docs.client.indices.put_settings(index=old, settings={"index.blocks.read_only": True})
    try:
        with pytest.raises(IndexerError, match="blocked"):
            docs.run()
    finally:
        docs.client.indices.put_settings(index=old, settings={"index.blocks.read_only": False})
    assert [id for id, _ in docs.copied()] == ["new", "old"]


@pytest.mark.slow
def test_a_home_folder_with_a_pending_message(empty_home, tmp_path, monkeypatch):
    with tempfile.TemporaryDirectory() as reachable, tarfile.open(FIXTURES / "home.tar.gz") as tar:
        Path(reachable).chmod(0o755)
        tar.extractall(reachable, filter="data")
        for work in Path(reachable).glob("local/*/work"):
            account.hand_over(work)
        for name in ("local", "progress"):
            (empty_home / name).symlink_to(Path(reachable, name))
        monkeypatch.setenv("INDEXER_HOME", str(empty_home))
        assert ProgressFile(UUID).load(EPOCH).done
        engine = Engine().start()
        try:
            with Stack(engine.url, engine.broker_url, tmp_path) as stack:
                restore_queue(stack.broker)
                stack.worker()
                client = connect(Server(url=engine.url))
                eventually(lambda: "index_terms" in client.get(index="notes", id="bees")["_source"])
            assert client.get(index="notes", id="bees")["_version"] == 3
            run_cli("reindex", "notes")
            assert "3 of 3 (100%)" in run_cli("status", "notes").stdout
        finally:
            engine.stop()
