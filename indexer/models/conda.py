"""Fetching programs and spaCy models from conda-forge, without needing conda."""

import asyncio
import sys
import tempfile
from collections.abc import Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import rattler
from rattler import exceptions
from rattler.package_streaming import download_and_extract

from indexer.core.errors import NotFetched

CHANNEL = "conda-forge"
FETCH_ERRORS = (
    OSError,
    exceptions.ExtractError,
    exceptions.FetchRepoDataError,
    exceptions.GatewayError,
    exceptions.InstallerError,
    exceptions.IoError,
    exceptions.SolverError,
)


def unpack(package_spec: str, folder: Path) -> None:
    """Put the files of the newest package that matches into `folder`, without its dependencies."""
    _run(_unpack(package_spec, folder), package_spec)


def install(package_specs: Sequence[str], folder: Path, *, runs_from: Path) -> None:
    """Install packages with their dependencies into `folder`, which then moves to `runs_from`."""
    _run(_install(package_specs, folder, runs_from), ", ".join(package_specs))


async def _unpack(spec: str, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as cache:
        gateway = rattler.Gateway(Path(cache))
        platforms = [rattler.Subdir.current(), rattler.Subdir("noarch")]
        found = await gateway.query([CHANNEL], platforms, [spec], recursive=False)
    records = [record for source in found for record in source]
    if not records:
        raise NotFetched(f"{CHANNEL} has no package {spec} for this platform.")
    newest = max(records, key=lambda record: (record.version, record.build_number))
    await download_and_extract(rattler.Client.default_client(), newest.url, folder, newest.sha256)


async def _install(specs: Sequence[str], folder: Path, runs_from: Path) -> None:
    # A cache on the same disk is linked, not copied, and goes away afterwards.
    with tempfile.TemporaryDirectory(dir=folder) as cache:
        records = await rattler.solve(
            [CHANNEL],
            specs,
            gateway=rattler.Gateway(Path(cache, "index")),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records,
            folder,
            cache_dir=Path(cache, "packages"),
            alternative_target_prefix=runs_from,
            show_progress=sys.stderr.isatty(),
        )


def _run(work: Coroutine[Any, Any, None], what: str) -> None:
    print(f"Fetching {what} from {CHANNEL} (once)", file=sys.stderr)
    try:
        # Use a new thread, because the caller (a notebook, a web server) may have an event loop.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, work).result()
    except FETCH_ERRORS as error:
        cause = str(error).strip().splitlines()[-1].strip()
        raise NotFetched(
            f"Could not fetch {what} from {CHANNEL}: {cause}. "
            "The first use needs a network connection and free disk space."
        ) from error
