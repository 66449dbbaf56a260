"""The real `indexer` command, run as a process."""

import os
import subprocess
import sys
import time

COMMAND = [sys.executable, "-m", "indexer"]


def run_cli(*arguments, env=None, input=None, check=True, timeout=600, **options):
    """Run `indexer` to its end. With `check`, fail unless it succeeds. Never allow a traceback."""
    result = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        env=os.environ | (env or {}),
        input=input or "",
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
        **options,
    )
    assert "Traceback" not in result.stderr, result.stderr
    assert not check or result.returncode == 0, result.stderr
    return result


def start_cli(*arguments, env=None, **options):
    """Start `indexer` in the background. The caller ends it."""
    options = {"stdin": subprocess.DEVNULL, "encoding": "utf-8"} | options
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.Popen(command, env=os.environ | (env or {}), **options)


def eventually(condition, seconds=60):
    """Wait for `condition()` to give something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still not true after {seconds} s"
        time.sleep(0.1)
    return result
