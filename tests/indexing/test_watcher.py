"""The watcher against the real server and Redis, a step at a time, with this process as worker."""

import json
import time

import pytest

from indexer.cluster import stored
from indexer.core.errors import Unavailable
from indexer.enrichment import follower
from indexer.enrichment.choices import Choices
from indexer.enrichment.planner import Planner
from indexer.enrichment.reindex import reindex
from indexer.queueing import consumer, dispatcher
from indexer.queueing.broker import PREFIX
from indexer.queueing.status import status
from tests.processes import eventually

REEF = "Coral reefs suffer from ocean warming."
BEES = "Honey bees carry pollen grains between apple orchards."
IN_PLACE = {"in_place": True, "versions": "external"}


def test_backfill_is_capped_and_a_new_document_goes_first(queue, docs):
    docs.fill(100)
    watching = queue.watch(docs.index)
    for _ in range(3):
        watching.step()
    assert queue.length("backfill") == dispatcher.RANGES_PER_PROCESS
    docs.put("new", BEES)
    watching.step()
    message = queue.take()
    assert "bees" not in json.dumps(message)
    consumer.consume(*message)
    assert docs.keys("new") and docs.enriched() == 1
    time.sleep(0.1)  # Lag is rounded to tenths of a second.
    watching.step()
    found = status(docs.client, docs.index, queue.broker)
    assert (found.lag_documents, found.queue) == (100, {"live": 0, "backfill": 3})
    assert found.lag_seconds > 0
    assert queue.drain(watching) == 10
    assert docs.enriched() == 101 and watching.states[docs.index].lag == 0


def test_a_bulk_load_does_not_flood_the_live_lane(queue, docs):
    docs.fill(1)
    watching = queue.watch(docs.index)
    queue.drain(watching)
    docs.fill(100)
    watching.step()
    assert queue.length("live") == dispatcher.LIVE_BATCHES_PER_PROCESS
    queue.drain(watching)
    assert docs.enriched() == 100


def test_of_two_watchers_one_plans_and_the_other_takes_over(queue, docs):
    docs.put("1", REEF)
    first, second = queue.watch(docs.index), queue.watch(docs.index)
    first.step()
    docs.put("2", REEF)
    second.step()
    assert queue.length("live") + queue.length("backfill") == 1
    assert not second.states[docs.index].leading
    [lease] = queue.broker.redis.keys("*:lease")
    queue.broker.redis.pexpire(lease, 0)
    queue.drain(second)
    assert docs.enriched() == 2


@pytest.mark.parametrize("lost", ["*backfill", "*pending", "*progress", "*receipts", "*"])
def test_whatever_redis_loses_is_planned_again(queue, docs, lost):
    docs.fill(35)
    watching = queue.watch(docs.index)
    watching.step()
    consumer.consume(*queue.take())
    queue.broker.redis.delete(*queue.broker.redis.keys(PREFIX + lost))
    queue.drain(watching)
    assert docs.enriched() == 35


def test_a_message_delivered_twice_is_worked_once(queue, docs, intercept):
    docs.put("1", REEF)
    watching = queue.watch(docs.index)
    watching.step()
    message, id = queue.take()
    intercept("_mget", lambda _: consumer.consume(message, "a copy, meanwhile"))
    consumer.consume(message, id)
    consumer.consume(message, "a copy, afterwards")
    watching.step()
    assert +watching.states[docs.index].progress.tally == {"written": 1}


def test_a_blocked_copy_is_retried_and_status_says_why(queue, docs):
    docs.put("1", REEF)
    watching = queue.watch(docs.index)
    docs.client.indices.put_settings(index=docs.copy, settings={"index.blocks.write": True})
    watching.step()
    consumer.consume(*queue.take())
    assert "blocks.write" in status(docs.client, docs.index, queue.broker).problems[0]
    docs.client.indices.put_settings(index=docs.copy, settings={"index.blocks.write": None})
    eventually(lambda: queue.drain(watching))
    assert docs.keys("1") and not status(docs.client, docs.index, queue.broker).problems


def test_a_queued_range_of_older_settings_is_dropped(queue, docs):
    docs.put("1", BEES)
    watching = queue.watch(docs.index)
    watching.step()
    Planner(docs.client, docs.index, Choices(options={"top": 1})).prepare()
    consumer.consume(*queue.take())
    assert not docs.terms("1")
    queue.drain(watching)
    assert len(docs.terms("1")["key"]) == 1


def test_a_range_whose_index_is_gone_is_dropped_with_a_warning(queue, docs, caplog):
    docs.put("1", REEF)
    queue.watch(docs.index).step()
    docs.client.indices.delete(index=docs.index)
    consumer.consume(*queue.take())
    assert "Dropped a range" in caplog.text and docs.index in caplog.text


@pytest.mark.parametrize("way", [{}, IN_PLACE])
def test_a_deleted_index_stays_deleted_and_its_successor_is_followed(queue, docs, way):
    docs.fill(5)
    docs.destination = docs.index if way else docs.copy
    watching = queue.watch(docs.index, options={"top": 1}, **way)
    watching.step()
    docs.client.indices.delete(index=docs.index)
    queue.drain(watching)
    assert not docs.client.indices.exists(index=docs.index) and docs.enriched() == 0
    docs.put("1", BEES)
    queue.drain(watching)
    assert len(docs.terms("1")["key"]) == 1 and not watching.faults


def test_a_rollover_inherits_the_settings_and_an_unsafe_index_is_left_alone(queue, docs, index):
    docs.client.indices.create(index=f"{index}-1", aliases={index: {"is_write_index": True}})
    docs.put("1", REEF)
    watching = queue.watch(index, options={"top": 1}, **IN_PLACE)
    unsafe = {"_source": {"excludes": ["secret"]}}
    docs.client.indices.rollover(alias=index, new_index=f"{index}-2", mappings=unsafe)
    docs.put("2", BEES)
    docs.client.indices.rollover(alias=index, new_index=f"{index}-3")
    docs.put("3", BEES)
    queue.drain(watching)
    assert [len(docs.terms(n, index=f"{index}-{n}").get("key", [])) for n in "123"] == [1, 0, 1]
    assert "Refusing" in watching.faults[f"{index}-2"].reason


def test_an_empty_index_is_set_up_by_its_first_document(queue, docs):
    docs.client.indices.create(index=docs.index)
    watching = queue.watch(docs.index)
    assert queue.drain(watching) == 0
    docs.put("1", REEF)
    queue.drain(watching)
    assert docs.keys("1")


def test_settings_that_the_application_wiped_come_back(queue, docs):
    docs.put("1", BEES)
    docs.destination = docs.index
    watching = queue.watch(docs.index, options={"top": 1}, **IN_PLACE)
    queue.drain(watching)
    docs.client.indices.put_mapping(index=docs.index, meta={"owner": "shop"})
    docs.put("2", BEES)
    queue.drain(watching)
    assert docs.terms("2") == docs.terms("1")


def test_a_watcher_does_not_put_removed_terms_back(queue, docs):
    docs.put("1", REEF)
    docs.destination = docs.index
    watching = queue.watch(docs.index, **IN_PLACE)
    queue.drain(watching)
    reindex(docs.client, docs.index, Choices(enabled=False))
    docs.put("2", BEES)
    queue.drain(watching)
    queue.drain(queue.watch(docs.index))
    assert docs.enriched() == 0


def test_a_removed_copy_is_not_made_again_until_a_reindex(queue, docs):
    docs.put("1", REEF)
    watching = queue.watch(docs.index)
    watching.step()
    docs.run(enabled=False)
    queue.drain(watching)
    assert not docs.client.indices.exists(index=docs.copy) and watching.faults
    docs.run()
    docs.put("2", BEES)
    queue.drain(watching)
    assert docs.enriched() == 2 and not watching.faults


def test_deletes_are_followed_and_an_idle_poll_reads_no_document(queue, docs, monkeypatch):
    docs.fill(30)
    watching = queue.watch(docs.index)
    queue.drain(watching)
    docs.client.delete(index=docs.index, id="7")
    queue.drain(watching)
    assert docs.enriched() == 29 and watching.states[docs.index].progress.tally["deleted"] == 1
    monkeypatch.setattr(stored, "search", None)
    watching.step()


def test_a_write_that_lands_after_its_documents_delete_is_swept_away(queue, docs, intercept):
    def delete(_):
        docs.client.delete(index=docs.index, id="1")
        watching.step()

    docs.put("1", REEF)
    watching = queue.watch(docs.index)
    intercept("_bulk index_terms", delete)
    queue.drain(watching)
    assert docs.enriched() == 0


def test_a_failing_sweep_does_not_hide_the_watcher(queue, docs, monkeypatch):
    def fail(*_):
        raise Unavailable("The server is busy.")

    docs.fill(3)
    watching = queue.watch(docs.index)
    monkeypatch.setattr(follower.Follower, "sweep_when_due", fail)
    watching.step()
    assert watching.faults and status(docs.client, docs.index, queue.broker).lag_seconds is not None


def test_a_sweep_goes_on_over_several_polls(queue, docs, monkeypatch):
    docs.fill(30)
    watching = queue.watch(docs.index)
    queue.drain(watching)
    monkeypatch.setattr(follower, "SWEEP_SLICE", 0)
    docs.client.delete(index=docs.index, id="7")
    watching.step()
    assert docs.enriched() == 30
    watching.step()
    assert docs.enriched() == 29


def test_a_swapped_alias_and_a_rebuild_are_followed(queue, docs, index):
    docs.client.indices.create(index=f"{index}-1", aliases={index: {}})
    docs.put("old", REEF)
    watching = queue.watch(index)
    queue.drain(watching)
    docs.put("new", BEES, index=f"{index}-2")
    docs.client.indices.delete_alias(index=f"{index}-1", name=index)
    docs.client.indices.put_alias(index=f"{index}-2", name=index)
    watching.step()
    assert docs.enriched() == 1 and docs.keys("old")
    queue.drain(watching)
    watching.step()
    assert docs.enriched() == 1 and docs.keys("new")
    docs.run(rebuild=True)
    docs.put("newer", REEF)
    queue.drain(watching)
    assert docs.enriched() == 2


def test_a_closed_index_stops_no_other_and_keeps_its_copy(queue, docs, index):
    for part in "12":
        docs.put(part, REEF, index=f"{index}-{part}")
    watching = queue.watch(f"{index}-*", into=docs.copy)
    queue.drain(watching)
    docs.client.indices.close(index=f"{index}-1")
    docs.put("3", BEES, index=f"{index}-2")
    queue.drain(watching)
    assert docs.enriched() == 3 and list(watching.faults) == [f"{index}-1"]
