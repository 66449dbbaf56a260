"""`indexer reindex --rebuild`."""

from collections.abc import Sequence
from pathlib import Path

from indexer.cli.options import Changes
from indexer.errors import IndexerError
from indexer.extraction.options import Device


def run(
    name: str,
    *,
    changes: Changes,
    fields: Sequence[str] | None = None,
    definition: Path | None = None,
    yes: bool = False,
    device: Device = "auto",
    jobs: int | None = None,
) -> None:
    """Rebuild `name`. `definition` is a JSON file with new `settings`, `mappings` or both."""
    raise IndexerError("--rebuild is not built yet.")
