"""Real `celery -A workers worker` and `indexer watch` processes."""

import json
import os
import shutil
import subprocess
import sys

import pytest
import redis
import urllib3
from kombu import Connection

from indexer.core.errors import IndexerError
from indexer.local.daemon import free_port
from indexer.queueing import backfill
from tests.indexing.stack import WORKER, children
from tests.processes import eventually, run_cli
from tests.shared_data import needs_data, rows

BEES = "Honey bees carry pollen grains between apple orchards."


def sample_corpus():
    texts = (f"Coral reef number {n} suffers from ocean warming." for n in range(1200))
    return [{"_id": str(n), "title": "Reefs", "text": text} for n, text in enumerate(texts)]


def scifact():
    return rows("data/search/scifact/corpus.jsonl.gz")


@pytest.mark.parametrize("corpus", [sample_corpus, pytest.param(scifact, marks=needs_data)])
@pytest.mark.slow
def test_documents_from_any_client_get_terms_and_facets(stack, docs, server_url, corpus):
    documents, port = corpus(), free_port()
    docs.client.indices.create(index=docs.index)
    stack.worker(env={"INDEXER_LOG_FORMAT": "json"})
    # Newly learnt topics would write documents again, at a moment that the counts cannot foresee.
    watcher = stack.watcher(docs.index, "--metrics-port", port, "--vocabulary", "none")
    for start in range(0, len(documents), 500):
        lines = [
            json.dumps(line) + "\n"
            for each in documents[start : start + 500]
            for line in ({"index": {"_id": each["_id"]}}, {k: each[k] for k in ("title", "text")})
        ]
        ndjson = {"content-type": "application/x-ndjson"}
        url = f"{server_url}/{docs.index}/_bulk"
        answer = urllib3.request("POST", url, body="".join(lines), headers=ndjson, timeout=60)
        assert not answer.json()["errors"]
    eventually(lambda: docs.enriched() == len(documents), 300)

    edited = documents[0]["_id"]
    docs.client.update(index=docs.index, id=edited, doc={"title": "Bees", "text": BEES})
    eventually(lambda: "honey bee" in docs.keys(edited))

    docs.client.indices.refresh(index=docs.copy)
    facets = {"keys": {"terms": {"field": "index_terms.key"}}}
    buckets = docs.client.search(index=docs.copy, aggs=facets)["aggregations"]["keys"]["buckets"]
    for bucket in buckets:
        query = {"term": {"index_terms.key": bucket["key"]}}
        assert docs.client.count(index=docs.copy, query=query)["count"] == bucket["doc_count"]

    def metrics():
        return urllib3.request("GET", f"http://127.0.0.1:{port}/metrics").data.decode()

    eventually(lambda: f'indexer_lag_seconds{{index="{docs.index}"}} 0.0' in metrics())
    written = f'index="{docs.index}",outcome="written"}} {len(documents) + 1}.0'
    eventually(lambda: written in metrics())
    found = json.loads(run_cli("status", docs.index, "--json", env=stack.env).stdout)
    assert (found["coverage"], found["workers"], found["lag_documents"]) == (1, 1, 0)
    logged = [json.loads(line) for line in stack.log.read_text().splitlines() if line[:1] == "{"]
    assert sum(entry.get("written", 0) for entry in logged) == len(documents) + 1
    docs.client.delete(index=docs.index, id=edited)
    eventually(lambda: not docs.terms(edited))
    watcher.terminate()
    assert watcher.wait(30) == 0 and not stack.broker.redis.keys("*:lease")


@pytest.mark.slow
def test_a_queued_backfill_isolates_a_document_that_kills_workers(stack, docs, poisoned):
    docs.fill(700)
    docs.put("350", "POISON")
    stack.worker("--concurrency", 2, env=poisoned)
    result = run_cli("reindex", docs.index, "--queue", env=stack.env, check=False)
    assert result.returncode == 1 and "1 failed" in result.stdout
    assert "killed the process" in docs.terms("350")["failed"] and docs.enriched() == 699
    assert "nothing to do" in run_cli("reindex", docs.index, "--queue", env=stack.env).stdout


@pytest.mark.slow
def test_one_worker_command_shares_the_gpu_among_its_processes(stack, docs, tmp_path):
    """Without a GPU, the process that would drive it runs PyTorch on the CPU."""
    pytest.importorskip("transformers")
    (tmp_path / "sitecustomize.py").write_text(
        "from indexer.models import devices\ndevices.cuda_obstacle = lambda: None"
    )
    docs.fill(300)
    env = {"PYTHONPATH": str(tmp_path), "INDEXER_DEVICE": "cuda"}
    worker = stack.worker("--concurrency", 2, env=env)
    flags = ("--queue", "--encoder", "contextual")
    assert "300 written" in run_cli("reindex", docs.index, *flags, env=stack.env).stdout
    assert sum("libtorch" in str(each.memory_maps()) for each in children(worker)) == 1


@pytest.mark.slow
def test_the_solo_pool_works_too(stack, docs):
    docs.fill(3)
    stack.worker("--pool", "solo")
    assert "3 written" in run_cli("reindex", docs.index, "--queue", env=stack.env).stdout


@pytest.mark.slow
def test_that_pool_keeps_the_time_limit_and_outlives_a_crash(stack, docs, poisoned):
    for id in ("HANG", "POISON", "reef"):
        docs.put(id, id)
    worker = stack.worker("--pool", "solo", "--time-limit", 8, env=poisoned)
    result = run_cli("reindex", docs.index, "--queue", env=stack.env, check=False)
    assert "1 written, 2 failed" in result.stdout and worker.poll() is None
    assert "limit of 8 s" in stack.log.read_text()


def test_a_queued_backfill_without_workers_says_so(stack, docs, monkeypatch):
    docs.fill(3)
    monkeypatch.setattr(backfill, "WAIT_FOR_WORKERS", 0)
    with pytest.raises(IndexerError, match="celery -A workers worker"):
        backfill.backfill(docs.client, stack.broker, docs.index)


def test_a_worker_that_has_no_broker_says_so(server_url, tmp_path):
    env = os.environ | {"INDEXER_URL": server_url, "INDEXER_HOME": str(tmp_path)}
    result = subprocess.run(WORKER, env=env, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    assert "INDEXER_BROKER_URL" in result.stderr and "Traceback" not in result.stderr


@pytest.mark.skipif(bool(shutil.which("nvidia-smi")), reason="this machine may have a GPU")
def test_a_worker_without_a_gpu_does_not_import_pytorch(stack):
    script = "import sys, workers; sys.exit('torch' in sys.modules)"
    assert (
        subprocess.run([sys.executable, "-c", script], env=os.environ | stack.env).returncode == 0
    )


@pytest.mark.slow
def test_a_busy_worker_outlives_redis(stack, docs, own_broker):
    docs.fill(12_000)
    worker = stack.worker("--concurrency", 2)
    stack.watcher(docs.index)
    eventually(lambda: stack.broker.redis.keys("*:claim:*"))
    own_broker.kill()
    eventually(lambda: "Connection to broker lost" in stack.log.read_text())
    own_broker.start()
    eventually(lambda: worker.poll() is not None or docs.enriched() == 12_000, 180)
    assert worker.poll() is None


def test_kombu_still_needs_its_patch_and_still_takes_it(broker_url):
    from workers import reconnecting

    with Connection(broker_url) as connection:
        channel = connection.channel()
        channel.close()
    # If the first no longer fails so, kombu has been fixed: delete workers/reconnecting.py.
    with pytest.raises(AttributeError):
        reconnecting.original_parameters(channel)
    with pytest.raises(redis.ConnectionError):
        channel._create_client()
