"""Real servers for the tests: private ones, unless INDEXER_TEST_*URL name others."""

import functools
import os
import shutil
import signal
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from indexer.core.home import home
from indexer.local import Engine, OpenSearch, Redis
from tests.processes import run_cli

# A developer's shell may name a server that matters. No test may fall back on it.
for variable in ("INDEXER_URL", "INDEXER_CLOUD_ID", "INDEXER_BROKER_URL"):
    os.environ.pop(variable, None)

# A shell starts a background job with SIGINT ignored, and children would inherit that. A handler is
# not inherited, so with one set here, the commands that the tests interrupt get the default.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Property tests are seeded, and a busy machine must not fail them.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@contextmanager
def private(kind):
    # Not under pytest's folders, which the servers' account may not enter.
    folder = Path(tempfile.mkdtemp(prefix="indexer-test-"))
    folder.chmod(0o755)
    server = kind(folder / "server")
    try:
        yield server.start()
    finally:
        server.discard()
        shutil.rmtree(folder)


def session_url(variable, kind):
    if url := os.environ.get(variable):
        yield url
    else:
        with private(kind) as server:
            yield server.url


@pytest.fixture(scope="session")
def server_url():
    yield from session_url("INDEXER_TEST_URL", OpenSearch)


@pytest.fixture(scope="session")
def broker_url():
    yield from session_url("INDEXER_TEST_BROKER_URL", Redis)


@pytest.fixture
def own_server():
    """A running OpenSearch that the test may `kill()`, `stop()` and `start()` on the same `url`."""
    with private(OpenSearch) as server:
        yield server


@pytest.fixture
def own_broker():
    """The same for Redis."""
    with private(Redis) as server:
        yield server


@pytest.fixture(scope="session")
def client(server_url):
    from indexer.cluster.client import connect

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("INDEXER_URL", server_url)
        connected = connect()
    with connected:
        yield connected


@pytest.fixture
def index(client):
    """An unused name. Indices and data streams whose names contain it are deleted afterwards."""
    name = f"test-{uuid.uuid4().hex[:12]}"
    yield name
    delete_all(client, name)


def delete_all(client, name):
    for stream in client.indices.get_data_stream(name=f"*{name}*")["data_streams"]:
        client.indices.delete_data_stream(name=stream["name"])
    # Elasticsearch refuses to delete by wildcard.
    for found in client.indices.get_alias(index=f"*{name}*", expand_wildcards="all"):
        client.indices.delete(index=found)


@pytest.fixture
def cli(server_url, broker_url):
    """`run_cli`, pointed at the tests' servers."""
    env = {"INDEXER_URL": server_url, "INDEXER_BROKER_URL": broker_url}
    return functools.partial(run_cli, env=env)


@pytest.fixture
def empty_home(tmp_path):
    """A mode-700 `INDEXER_HOME` with no engine data. It borrows the downloads of the real one."""
    folder = tmp_path / "home"
    folder.mkdir(mode=0o700)
    for cached in home().glob("*"):
        if cached.name not in ("local", "progress"):
            (folder / cached.name).symlink_to(cached)
    yield folder
    Engine(folder / "local").discard()
