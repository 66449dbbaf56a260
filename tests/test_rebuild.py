"""`reindex --rebuild` in place, on the real server, under writers and when it is killed."""

import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import psutil
import pytest
from elasticsearch import ConflictError

from indexer import IndexerError
from indexer.core import config
from indexer.enrichment.choices import Choices
from indexer.enrichment.reindex import reindex
from indexer.queueing.status import status
from indexer.rebuild import Rebuild, tombstones
from indexer.rebuild.switch import Switch
from indexer.sinks.definition import Definition
from tests.indexing.conftest import Documents
from tests.processes import eventually
from tests.writers import Audit, Writers

pytestmark = pytest.mark.slow

TEXT = "The heat pump is quiet."
REBUILD = ("--rebuild", "--in-place", "--versions", "internal")


@pytest.fixture
def rebuild(server_url, index):
    def run(name=index, versions="internal", **changes):
        choices = Choices(versions=versions, in_place=True, definition=Definition(**changes))
        return Rebuild(config.Server(url=server_url), name, choices).run()

    return run


@pytest.fixture
def old(client, index):
    """A small index behind the alias `index`."""
    name = f"{index}-v1"
    client.indices.create(index=name, aliases={index: {}})
    for id in "abc":
        client.index(index=index, id=id, document={"text": TEXT, "code": id}, refresh=True)
    return name


@pytest.fixture
def before_the_pause(monkeypatch):
    """Run a function after the copy has caught up, so that only the last pass can see its work."""

    def arrange(action):
        def once(*arguments, block=Switch.block):
            monkeypatch.setattr(Switch, "block", block)
            action()
            block(*arguments)

        monkeypatch.setattr(Switch, "block", once)

    return arrange


def state(client, index):
    """Each index of the test, with its aliases and whether it is blocked."""
    found = client.indices.get(index=f"*{index}*", flat_settings=True, expand_wildcards="all").body
    return {
        name: (set(each["aliases"]), each["settings"].get("index.blocks.write") == "true")
        for name, each in found.items()
    }


def versions(client, index):
    client.indices.refresh(index=index)
    hits = client.search(index=index, size=10_000, version=True, source=False)["hits"]["hits"]
    return {hit["_id"]: hit["_version"] for hit in hits}


@contextmanager
def reading(client, index, at_least):
    stop = threading.Event()

    def read():
        while not stop.wait(0.01):
            answer = client.options(max_retries=0).search(index=index, track_total_hits=True)
            assert not answer["_shards"]["failed"]
            assert answer["hits"]["total"]["value"] >= at_least

    with ThreadPoolExecutor(1) as thread:
        reader = thread.submit(read)
        try:
            yield
        finally:
            stop.set()
        reader.result()


def test_nothing_is_lost_under_writers_and_readers(client, index, rebuild, monkeypatch):
    writers = Writers(client, index, documents=1200, in_place=True)
    monkeypatch.setattr(tombstones, "LONGEST_WAIT", 1)
    writers.create_index(f"{index}-v1", aliases={index: {}})
    writers.load()
    with reading(client, index, at_least=1000), ExitStack() as writing:
        writing.enter_context(writers)
        # They stop a second after the swap. Later writes would be the watcher's business.
        clean_up = Switch.clean_up
        monkeypatch.setattr(Switch, "clean_up", lambda *args: (clean_up(*args), writing.close()))
        result = rebuild(versions="external", settings={"number_of_shards": 2})
    reindex(client, index)
    assert writers.audit() == Audit()
    assert writers.longest_wait > 0, "the writers never met the pause"
    assert state(client, index) == {result.new: ({index}, False), result.kept: (set(), False)}

    before = versions(client, index)
    rebuild(versions="external")
    assert versions(client, index) == before


def test_the_last_pass_takes_in_every_kind_of_change(client, index, rebuild, before_the_pause):
    client.indices.create(index=f"{index}-v1", aliases={index: {}}, settings={"gc_deletes": "-1"})
    for id in ("kept", "edited", "edited", "deleted", "reborn", "reborn", "reborn", "moved"):
        client.index(index=index, id=id, document={"text": TEXT}, routing="a")

    def write():
        client.update(index=index, id="edited", doc={"text": "Solar panels"}, routing="a")
        for id in ("deleted", "reborn", "moved"):
            client.delete(index=index, id=id, routing="a")
        client.index(index=index, id="reborn", document={"text": "Wind farms"}, routing="a")
        client.index(index=index, id="moved", document={"text": "Tidal power"}, routing="b")
        client.indices.put_mapping(index=index, properties={"late": {"type": "ip"}})
        client.indices.put_alias(index=f"{index}-v1", name=f"{index}-late")

    before_the_pause(write)
    result = rebuild(settings={"number_of_shards": 3, "gc_deletes": "90s"})
    assert versions(client, index) == {"kept": 1, "edited": 3, "reborn": 1, "moved": 1}
    hits = client.search(index=f"{index}-late")["hits"]["hits"]
    assert {hit["_id"]: hit["_source"]["index_terms"]["key"][0] for hit in hits} == {
        "kept": "heat pump",
        "edited": "solar panel",
        "reborn": "wind farm",
        "moved": "tidal power",
    }
    new = client.indices.get(index=index)[result.new]
    assert new["mappings"]["properties"]["late"] == {"type": "ip"}
    assert new["settings"]["index"]["gc_deletes"] == "90s"


def test_a_field_that_is_mapped_but_not_yet_written_carries_over(
    client, index, old, rebuild, before_the_pause
):
    late = {"late": {"type": "ip"}}
    before_the_pause(lambda: client.indices.put_mapping(index=index, properties=late))
    new = rebuild().new
    assert client.indices.get(index=new)[new]["mappings"]["properties"].get("late") == late["late"]


def test_an_index_from_format_1_does_not_put_its_successors_in_place(
    client, server_url, index, old
):
    Documents(client, index).mark_as_format_1()
    Rebuild(config.Server(url=server_url), index, Choices(rebuild=True)).run()
    client.indices.create(index=f"{index}-v2", aliases={index: {}})
    client.index(index=f"{index}-v2", id="d", document={"text": TEXT})
    assert +reindex(client, index) == {"written": 4}
    assert client.get(index=f"{index}-v2", id="d")["_source"] == {"text": TEXT}


def test_a_copy_of_a_rebuilt_index_follows_deletes_under_another_target(client, index, rebuild):
    docs = Documents(client, index)
    docs.create({"number_of_shards": 3})
    docs.fill(12)
    rebuild(settings={"number_of_shards": 2})
    docs.run(into=docs.copy, target="other_terms")
    client.delete(index=index, id="0")
    assert docs.run() == {"deleted": 1} and len(docs.copied()) == 11


def test_aliases_meta_and_pipelines_carry_over(client, index, old, rebuild, request):
    count = {"script": {"source": "ctx.passes = (ctx.passes ?: 0) + 1"}}
    client.ingest.put_pipeline(id=index, processors=[count])
    request.addfinalizer(lambda: client.ingest.delete_pipeline(id=index))
    client.index(index=index, id="a", document={"text": TEXT}, refresh=True)
    client.indices.put_settings(index=old, settings={"default_pipeline": index})
    client.indices.put_mapping(index=old, meta={"owner": "shop"})
    view = {"filter": {"term": {"code": "b"}}, "routing": "b"}
    client.indices.put_alias(index=old, name=f"{index}-b", **view)
    aliases = client.indices.get_alias(index=old)[old]["aliases"]

    result = rebuild()
    new = client.indices.get(index=index)[result.new]
    assert new["aliases"] == aliases
    assert new["mappings"]["_meta"]["owner"] == "shop"
    assert "passes" not in client.get(index=index, id="a")["_source"]
    client.index(index=index, id="d", document={})
    assert client.get(index=index, id="d")["_source"] == {"passes": 1}


def test_a_final_pipeline_sees_only_later_writes(client, index, old, rebuild, request):
    client.ingest.put_pipeline(id=index, processors=[{"set": {"field": "seen", "value": True}}])
    request.addfinalizer(lambda: client.ingest.delete_pipeline(id=index))
    rebuild(settings={"index": {"final_pipeline": index}})
    client.index(index=index, id="d", document={})
    assert "seen" not in client.get(index=index, id="a")["_source"]
    assert client.get(index=index, id="d")["_source"] == {"seen": True}


def test_the_command_asks_first_and_turns_an_index_into_an_alias(cli, client, index, tmp_path):
    client.index(index=index, id="a", document={"text": TEXT, "code": "X 1"})
    refused = cli("reindex", index, *REBUILD, check=False)
    assert refused.returncode != 0
    assert "--yes" in refused.stderr
    assert state(client, index) == {index: (set(), False)}

    file = tmp_path / "changes.json"
    file.write_text(json.dumps({"mappings": {"properties": {"code": {"type": "keyword"}}}}))
    result = cli("reindex", index, *REBUILD, "--yes", "--definition", file, "--top", 1)
    assert "Writes were paused for" in result.stdout
    new, kept = sorted(state(client, index))
    assert state(client, index) == {new: ({index}, False), kept: (set(), False)}
    assert client.get(index=kept, id="a")["_source"] == {"text": TEXT, "code": "X 1"}
    [hit] = client.search(index=index, query={"term": {"code": "X 1"}})["hits"]["hits"]
    assert hit["_source"]["index_terms"]["key"] == ["heat pump"]


def test_a_dry_run_reads_checks_and_shows_the_definition(cli, client, index, old, tmp_path):
    def dry_run(definition):
        (file := tmp_path / "changes.json").write_text(definition)
        return cli("reindex", index, *REBUILD, "--dry-run", "--definition", file, check=False)

    assert "number_of_shards: 6" in dry_run('{"settings": {"number_of_shards": 6}}').stdout
    assert "as JSON" in dry_run("{").stderr
    assert "_source.excludes" in dry_run('{"mappings": {"_source": {"excludes": ["code"]}}}').stderr
    assert state(client, index) == {old: ({index}, False)}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"mappings": {"properties": {"code": {"type": "long"}}}}, "refuses document"),
        ({"mappings": {"_source": {"excludes": ["code"]}}}, "_source.excludes"),
        ({"settings": {"no_such_setting": 1}}, "no_such_setting"),
    ],
)
def test_a_bad_definition_changes_nothing(client, index, old, rebuild, changes, cause):
    with pytest.raises(IndexerError, match=cause):
        rebuild(**changes)
    assert state(client, index) == {old: ({index}, False)}


def test_what_cannot_be_swapped_is_refused(client, index, old, rebuild):
    client.indices.put_settings(index=old, settings={"blocks.write": True})
    with pytest.raises(IndexerError, match="lift that block"):
        rebuild()
    client.indices.create(index=f"{index}-v2", aliases={index: {}})
    with pytest.raises(IndexerError, match="several indices"):
        rebuild()
    assert state(client, index) == {old: ({index}, True), f"{index}-v2": ({index}, False)}


@pytest.mark.parametrize("template", [{"data_stream": {}}, {"template": {"aliases": {"a": {}}}}])
def test_no_template_or_pattern_meets_the_new_index(
    client, index, old, rebuild, before_the_pause, request, template
):
    def found():
        counts.append(client.count(index=f"{index}*")["count"])

    patterns = [f"{index}-2*", f"rebuilt-{index}*"]
    client.indices.put_index_template(name=index, index_patterns=patterns, **template)
    request.addfinalizer(lambda: client.indices.delete_index_template(name=index))
    counts = []
    before_the_pause(found)
    result = rebuild()
    found()
    assert counts == [3, 3] and state(client, index)[result.new] == ({index}, False)


@pytest.mark.parametrize("by_alias", [True, False])
def test_a_late_write_cannot_undo_a_delete_made_just_before_the_swap(
    client, index, rebuild, before_the_pause, by_alias
):
    def external(version):
        return {"index": index, "id": "a", "version": version, "version_type": "external"}

    if by_alias:
        client.indices.create(index=f"{index}-v1", aliases={index: {}})
    client.index(**external(10), document={"text": TEXT})
    before_the_pause(lambda: client.delete(**external(20)))
    rebuild(versions="external")
    with pytest.raises(ConflictError):
        client.index(**external(19), document={"text": TEXT})
    client.index(**external(21), document={"text": TEXT})


def test_aliases_that_the_alias_calls_hide_carry_over(client, index, old, rebuild, monkeypatch):
    client.indices.put_alias(index=old, name=f"{index}-unseen")
    with monkeypatch.context() as patch:
        patch.setattr(type(client.indices), "get_alias", lambda *_, **__: {old: {"aliases": {}}})
        result = rebuild()
    assert state(client, index)[result.new] == ({index, f"{index}-unseen"}, False)


def test_no_swap_follows_a_clean_up(client, index, old, rebuild, monkeypatch):
    """The guard lifts the block of a stalled rebuild, which then wakes up and tries to swap."""
    swap = Switch.swap

    def late_swap(switch, *arguments):
        with monkeypatch.context() as patch:  # As if the guard had not yet deleted the copy.
            patch.setattr(client.indices, "delete", lambda **_: None)
            switch.clean_up(client)
        client.index(index=index, id="late", document={"text": TEXT})
        swap(switch, *arguments)

    monkeypatch.setattr(Switch, "swap", late_swap)
    with pytest.raises(IndexerError, match="called off"):
        rebuild()
    assert client.exists(index=index, id="late")
    assert state(client, index)[old] == ({index}, False)


def test_unequal_counts_call_the_swap_off(client, index, old, rebuild, monkeypatch):
    def verify(self, new, verify=Rebuild._verified_count):
        client.delete(index=new.name, id="a")
        return verify(self, new)

    monkeypatch.setattr(Rebuild, "_verified_count", verify)
    with pytest.raises(IndexerError, match="The copy has 2 documents"):
        rebuild()
    assert state(client, index) == {old: ({index}, False)}


STALLS_IN_THE_PAUSE = """
import sys
from indexer.core import config
from indexer.enrichment.choices import Choices
from indexer.rebuild import Rebuild, switch
switch.Switch.swap = lambda *_: input("blocked\\n")
choices = Choices(in_place=True, versions="internal")
Rebuild(config.Server(url=sys.argv[1]), sys.argv[2], choices).run()
"""


@pytest.fixture
def stalled(client, server_url, index, old):
    command = [sys.executable, "-c", STALLS_IN_THE_PAUSE, server_url, index]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, **pipes, start_new_session=True) as process:
        assert process.stdout.readline() == b"blocked\n"
        assert state(client, index)[old][1]
        yield process


def test_kill_9_during_the_pause_leaves_nothing_behind(client, index, old, stalled):
    os.killpg(stalled.pid, signal.SIGKILL)
    eventually(lambda: state(client, index) == {old: ({index}, False)}, seconds=20)


def test_the_next_rebuild_repairs_a_power_cut(client, index, old, stalled, rebuild):
    for process in psutil.Process(stalled.pid).children(recursive=True):
        process.kill()
    stalled.kill()
    assert "blocked writes" in status(client, index, None).problems[0]
    result = rebuild()
    assert state(client, index) == {result.new: ({index}, False), old: (set(), False)}


def test_a_rebuild_that_hangs_in_the_pause_loses_its_block(client, index, old, stalled):
    eventually(lambda: state(client, index) == {old: ({index}, False)}, seconds=90)
    assert stalled.poll() is None
