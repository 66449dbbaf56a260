"""`indexer reindex --rebuild`."""

import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import typer

from indexer.cli import reports
from indexer.cli.options import Changes
from indexer.core import config
from indexer.core.options import Device
from indexer.core.printing import printable
from indexer.enrichment.pool import LocalPool
from indexer.enrichment.prepare import Choices
from indexer.enrichment.preview import preview
from indexer.enrichment.reindex import Report
from indexer.rebuild import Definition, Rebuild


def run(
    name: str,
    *,
    changes: Changes,
    fields: Sequence[str] | None = None,
    definition: Path | None = None,
    dry_run: bool = False,
    yes: bool = False,
    device: Device = "auto",
    jobs: int | None = None,
) -> None:
    """Rebuild `name`. `definition` is a JSON file with new `settings`, `mappings` or both."""
    changed = Definition.read(definition) if definition else Definition()
    choices = Choices(fields=fields, options=changes)
    rebuild = Rebuild(config.server(), name, choices, changed, dry_run=dry_run)
    if dry_run:
        for each in preview(rebuild.client, name, choices, device=device):
            reports.show_preview(each)
        print("A rebuild would copy every document to a new index, and swap the alias.")
        for change in changed.changes():
            print(f"The new index would have {printable(change)}")
        return
    print(
        f"{rebuild.old.name} will be copied to {rebuild.switch.copy}, and kept as {rebuild.kept}.\n"
        f"At the swap, writes to {name} are refused with 403, usually for under 2 seconds, "
        "and applications must retry them.",
        file=sys.stderr,
    )
    if name == rebuild.old.name:
        print(f"{name} becomes an alias. A read in that very instant may fail.", file=sys.stderr)
    if not yes:
        reports.confirm(f"Rebuild {name}?")
    # Treat SIGTERM like Ctrl-C, so that the block is lifted even if the guard is killed too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with LocalPool(jobs=jobs, device=device) as pool:
        result = rebuild.run(pool, _progress)
    print(f"{name} is now {result.new}, with {result.documents:,} documents.")
    print(f"Writes were paused for {result.pause:.2f} s. The old index is kept as {result.kept}.")
    reports.show_tally(name, result.tally)


@contextmanager
def _progress(step: str) -> Iterator[Report]:
    with reports.progress(step) as report:
        try:
            yield report
        except KeyboardInterrupt:
            # Unlike `reindex`, a rebuild cannot promise to carry on from here.
            raise typer.Abort from None
