"""`indexer demo` from an empty home, as a script and as a person would run it."""

import json
import os
import pty
import re
import signal
import urllib.request

import psutil
import pytest

from indexer.local import Engine
from tests.processes import eventually, run_cli, start_cli


def survivors(home):
    servers = [server.process() for server in Engine(home / "local").servers]
    return [each for each in servers if each] + [
        process
        for process in psutil.process_iter(["environ"])
        if (process.info["environ"] or {}).get("INDEXER_HOME") == str(home)
    ]


@pytest.mark.slow
def test_without_a_terminal_it_prints_a_faceted_search_and_exits(empty_home, client, server_url):
    # The server that the shell names stands for one that matters.
    before = client.indices.exists(index="demo").body
    result = run_cli("demo", env={"INDEXER_HOME": str(empty_home), "INDEXER_URL": server_url})
    whole, narrowed = map(int, re.findall(r"^(\d+) results?", result.stdout, re.MULTILINE))
    assert whole >= narrowed > 0
    assert "--facet" in result.stdout
    eventually(lambda: not survivors(empty_home))  # A killed process takes a moment to go.
    assert client.indices.exists(index="demo").body == before


@pytest.mark.slow
def test_on_a_terminal_it_serves_the_users_files_until_ctrl_c(empty_home, tmp_path):
    (tmp_path / "a.txt").write_text("The heat pump is quiet.")
    env = {"INDEXER_HOME": str(empty_home)}
    screen, terminal = pty.openpty()
    arguments = ("demo", tmp_path / "a.txt", "--port", 0)
    with start_cli(*arguments, env=env, stdout=terminal, start_new_session=True) as demo:
        os.close(terminal)
        try:
            shown = b""
            while b"Ctrl-C" not in shown:
                shown += os.read(screen, 4096)
            page, index = re.search(r"(?s)(http://\S+).*ingest (\S+)", shown.decode()).groups()

            def facets():
                with urllib.request.urlopen(f"{page}/api/indices/{index}/search") as answer:
                    return {facet["key"] for facet in json.load(answer)["facets"]}

            assert "heat pump" in facets()
            run_cli("ingest", index, "-", input="The solar panel is new.", env=env)
            eventually(lambda: "solar panel" in facets())
        finally:
            os.killpg(demo.pid, signal.SIGINT)
    os.close(screen)
    assert demo.returncode == 0
    eventually(lambda: not survivors(empty_home))
