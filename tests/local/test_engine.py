import json
import socket
import stat
import subprocess
import sys
import urllib.request
from urllib.parse import urlsplit

import psutil
import pytest
import redis

from indexer import IndexerError
from indexer.local import Engine, OpenSearch, Redis
from tests.processes import run_cli


def fetch(url, body=None):
    request = urllib.request.Request(url, body, {"content-type": "application/json"})
    with urllib.request.urlopen(request) as response:
        return json.load(response)


@pytest.mark.slow
def test_start_status_stop_and_restart_in_a_private_home(empty_home):
    def local(command, **options):
        return run_cli("local", command, env={"INDEXER_HOME": str(empty_home)}, **options)

    assert local("status", check=False).returncode == 1
    printed = local("start", umask=0o077).stdout
    addresses = dict(line.split("=") for line in printed.splitlines())
    assert local("start").stdout == printed
    assert redis.from_url(addresses["INDEXER_BROKER_URL"]).ping()
    password, shown = urlsplit(addresses["INDEXER_BROKER_URL"]).password, local("status").stdout
    assert addresses["INDEXER_URL"] in shown and password not in shown
    fetch(f"{addresses['INDEXER_URL']}/notes/_doc/1", b'{"text": "Clay"}')

    processes = [server.process() for server in Engine(empty_home / "local").servers]
    for process in processes:
        assert process.uids().effective != 0
        listening = [c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"]
        assert all(ip.removeprefix("::ffff:").startswith("127.") for ip in listening)
    assert urlsplit(addresses["INDEXER_URL"]).hostname != "127.0.0.1" or sys.platform != "linux"
    assert stat.S_IMODE(empty_home.stat().st_mode) == 0o700

    local("stop")
    assert not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in processes)
    assert local("start").stdout == printed
    assert fetch(f"{addresses['INDEXER_URL']}/notes/_source/1") == {"text": "Clay"}


def test_a_killed_server_returns_on_its_port_or_on_another_if_that_is_taken(own_broker):
    port = own_broker.port
    own_broker.kill()
    assert own_broker.process() is None
    assert own_broker.start().port == port
    own_broker.kill()
    with socket.create_server(("127.0.0.1", port)):
        assert own_broker.start().port != port
    assert redis.from_url(own_broker.url).ping()


@pytest.mark.slow
def test_redis_has_a_password_that_no_other_account_can_read(own_broker):
    with pytest.raises(redis.AuthenticationError):
        redis.Redis(port=own_broker.port).ping()
    assert urlsplit(own_broker.url).password not in " ".join(own_broker.process().cmdline())
    assert stat.S_IMODE((own_broker.folder / "process.json").stat().st_mode) == 0o600


@pytest.mark.skipif(sys.platform != "linux", reason="loopback is a single address elsewhere")
def test_opensearch_is_not_at_the_address_that_a_page_would_guess(tmp_path):
    hosts = {OpenSearch(tmp_path)._access().host for _ in range(5)}
    assert len(hosts) == 5 and all(host.startswith("127.") for host in hosts)


def test_a_stranger_with_the_recorded_process_id_is_left_alone(tmp_path):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as stranger:
        (tmp_path / "process.json").write_text(json.dumps({"pid": stranger.pid, "port": 1}))
        Redis(tmp_path).stop()
        stranger.communicate(b"\n")
    assert stranger.returncode == 0


def test_a_server_that_cannot_start_shows_its_log(own_broker):
    own_broker.kill()
    (own_broker.folder / "work" / "dump.rdb").write_text("not a snapshot")
    with pytest.raises(IndexerError, match=r"(?s)Redis did not start.*server\.log.*DB"):
        own_broker.start()


def test_a_failed_download_is_explained_and_leaves_no_half_install(tmp_path):
    script = (
        "import sys, pathlib; from indexer.core import home; from indexer.models import conda\n"
        "conda.CHANNEL = sys.argv[1]\n"
        "home.built_once(pathlib.Path(sys.argv[2]), lambda folder: conda.unpack('a', folder))"
    )
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        channel = f"http://127.0.0.1:{closed.getsockname()[1]}/channel"
        command = [sys.executable, "-c", script, channel, tmp_path / "a"]
        result = subprocess.run(command, capture_output=True, text=True)
    assert "NotFetched: Could not fetch a from" in result.stderr
    assert not (tmp_path / "a").exists()
