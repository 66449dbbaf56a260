import json
import urllib.request

from indexer.enrichment.reindex import reindex
from indexer.reading import read
from indexer.sinks.ingest import ingest


def load(client, index, *paths):
    errors = []
    outcomes = list(
        ingest(client, index, read(paths, on_error=errors.append), on_error=errors.append)
    )
    return outcomes, [str(error) for error in errors]


def written(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def test_documents_are_stored_as_they_are(cli, server_url, index):
    body = '"Text":"Café \\ud83d","price":0.12345678901234567890123,"tags":[{"a":null}],"n":10.0}'
    result = cli("ingest", index, "-", input='{"_id":"a",' + body)
    assert result.stdout == f"{index}: 1 added\n"
    with urllib.request.urlopen(f"{server_url}/{index}/_source/a") as stored:
        assert stored.read().decode() == "{" + body


def test_records_without_ids_are_neither_lost_nor_doubled(client, index, tmp_path):
    files = [
        written(tmp_path / "a" / "notes.csv", "text\nClay\nClay\nGlaze\n"),
        written(tmp_path / "b" / "notes.csv", "text\nTides\n"),
        written(tmp_path / "a" / "notes.txt", "Oak"),
        written(tmp_path / "b" / "notes.txt", "Ash"),
    ]
    for outcome in ("added", "unchanged"):
        assert [o for file in files for o in load(client, index, file)[0]] == [outcome] * 6
    assert load(client, index, written(files[-1], "Elm")) == (["replaced"], [])
    assert client.count(index=index)["count"] == 6


def test_loading_again_keeps_index_terms_and_takes_every_change(client, index, tmp_path):
    rows = '{"id": 1, "text": "Clay", "x": 0.5}\n{"id": 2, "x": 0.1000000000000000000%d}'
    load(client, index, written(tmp_path / "a.jsonl", rows % 1))
    client.update(index=index, id="1", doc={"index_terms": {"key": ["clay"]}})
    outcomes, _ = load(client, index, written(tmp_path / "a.jsonl", rows % 2))
    assert outcomes == ["unchanged", "replaced"]
    assert client.get(index=index, id="1")["_source"]["index_terms"] == {"key": ["clay"]}


def test_bad_records_are_reported_and_the_rest_stored(cli, client, index, tmp_path):
    rows = [{"id": n, "text": "Clay"} for n in range(2500)]
    rows[1200] = {"id": 3, "text": "Another text under a used id"}
    rows[1300] = {"id": "x" * 513}
    rows[2400] = {"id": "nameless", "": "Clay"}
    file = written(tmp_path / "a.jsonl", "\n".join(map(json.dumps, rows)) + "\n{oops")
    result = cli("ingest", index, file, check=False)
    assert result.returncode == 1
    assert f"{file}:1201: The id '3' is taken by {file}:4" in result.stderr
    assert f"{file}:1301: The id must be" in result.stderr
    assert f"{file}:2401: The server refused it" in result.stderr
    assert f"{file}:2501: Invalid JSON" in result.stderr
    assert client.count(index=index)["count"] == 2497
    assert client.get(index=index, id="3")["_source"]["text"] == "Clay"


def test_faults_of_the_index_stop_the_load(cli, client, index):
    client.indices.create(index=index, settings={"blocks.write": True})
    for name, cause in [(index, "blocked"), (f"{index}*", "Invalid index name")]:
        result = cli("ingest", name, "-", input='{"text": "Clay"}', check=False)
        assert result.returncode == 1
        assert cause in result.stderr


def test_a_reply_from_a_failure_store_is_a_refusal(client, index, tmp_path, monkeypatch):
    stored = {"_index": ".fs-x", "_id": "new", "status": 201, "result": "created"}
    reply = {"items": [{"create": stored | {"failure_store": "used"}}]}
    monkeypatch.setattr(type(client), "bulk", lambda *_, **__: reply)
    outcomes, [error] = load(client, index, written(tmp_path / "a.txt", "Clay"))
    assert not outcomes and "failure store" in error


def test_a_copy_takes_no_documents_of_its_own(cli, client, index):
    client.index(index=index, document={"text": "Clay"})
    reindex(client, index)
    result = cli("ingest", f"enriched-{index}", "-", input="Glaze", check=False)
    assert result.returncode == 1 and "its source" in result.stderr
