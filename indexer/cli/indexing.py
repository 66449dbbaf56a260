"""`indexer reindex`, `watch` and `status`."""

import signal
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from indexer.cli.options import Changes, DeviceFlag, JobsFlag, extraction_flags
from indexer.core.errors import IndexerError

app = typer.Typer()

IndexName = Annotated[str, Argument(metavar="INDEX", help="An index, alias or data stream.")]
FieldsFlag = Annotated[
    str | None,
    Option(help="Comma-separated source fields.  [default: as before, else the text fields]"),
]
TargetFlag = Annotated[
    str | None, Option(help="The field that holds the terms.  [default: index_terms]")
]


@app.command()
@extraction_flags
def reindex(
    index: IndexName,
    *,
    changes: Changes,
    fields: FieldsFlag = None,
    target: TargetFlag = None,
    queue: Annotated[bool, Option("--queue", help="Have the Celery workers do it.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Show what would change.")] = False,
    remove: Annotated[bool, Option("--remove", help="Take the terms out again.")] = False,
    rescan: Annotated[
        bool, Option("--rescan", help="Check every document, and try the failed ones again.")
    ] = False,
    rebuild: Annotated[
        bool, Option("--rebuild", help="Copy to a new index and swap the alias.")
    ] = False,
    definition: Annotated[
        Path | None, Option(help="With --rebuild: a JSON file of new settings or mappings.")
    ] = None,
    yes: Annotated[bool, Option("--yes", help="Do not ask before --rebuild or --remove.")] = False,
    internal_versions: Annotated[
        bool, Option("--internal-versions", help="Vouch that no application sets versions here.")
    ] = False,
    device: DeviceFlag = "auto",
    jobs: JobsFlag = None,
) -> None:
    """Bring an index's terms up to date, while it stays in use. Options are remembered."""
    from indexer.cli import reports
    from indexer.cluster.client import connect
    from indexer.enrichment.prepare import Choices

    in_place = {"--queue": queue, "--remove": remove, "--target": target}
    in_place |= {"--rescan": rescan, "--internal-versions": internal_versions}
    if rebuild and (clash := next((flag for flag, given in in_place.items() if given), None)):
        raise IndexerError(f"--rebuild cannot be combined with {clash}.")
    if definition and not rebuild:
        raise IndexerError("--definition needs --rebuild: an open index cannot take it.")
    if rebuild:
        from indexer.cli.rebuild import run

        run(
            index,
            changes=changes,
            fields=_paths(fields),
            definition=definition,
            dry_run=dry_run,
            yes=yes,
            device=device,
            jobs=jobs,
        )
        return

    choices = Choices(
        fields=_paths(fields),
        target=target,
        options=changes,
        enabled=not remove,
        rescan=rescan,
        internal_versions=internal_versions,
    )
    client = connect()
    if dry_run:
        from indexer.enrichment.preview import preview

        for each in preview(client, index, choices, device=device):
            reports.show_preview(each)
        return
    if remove and not yes and sys.stdin.isatty():
        reports.confirm(f"Take the terms out of every document in {index}?")
    with reports.progress(index) as report:
        if queue:
            from indexer.queueing.backfill import backfill
            from indexer.queueing.broker import Broker

            tally = backfill(client, Broker().checked(), index, choices, report=report)
        else:
            from indexer.enrichment.pool import LocalPool
            from indexer.enrichment.reindex import reindex

            with LocalPool(jobs=jobs, device=device) as pool:
                tally = reindex(client, index, choices, pool=pool, report=report)
    reports.show_tally(index, tally)


@app.command()
@extraction_flags
def watch(
    indices: Annotated[
        list[str], Argument(metavar="INDEX...", help="Indices, aliases, data streams or patterns.")
    ],
    *,
    changes: Changes,
    fields: FieldsFlag = None,
    target: TargetFlag = None,
    interval: Annotated[
        float, Option(min=0.05, max=5, help="Seconds between looks for changes.")
    ] = 0.5,
    metrics_port: Annotated[
        int | None,
        Option(min=1, max=65535, envvar="INDEXER_METRICS_PORT", help="Serve Prometheus metrics."),
    ] = None,
    metrics_host: Annotated[
        str, Option(envvar="INDEXER_METRICS_HOST", help="The address to serve them on.")
    ] = "127.0.0.1",
) -> None:
    """Follow new and changed documents, and queue them for the workers."""
    from indexer.cluster.client import connect
    from indexer.core import logs
    from indexer.enrichment.prepare import Choices
    from indexer.queueing import metrics
    from indexer.queueing.broker import Broker
    from indexer.queueing.watcher import Watcher

    logs.configure(service=True)
    choices = Choices(fields=_paths(fields), target=target, options=changes, enabled=None)
    watcher = Watcher(connect(), Broker().checked(), indices, choices)
    if metrics_port:
        metrics.serve(watcher, metrics_host, metrics_port)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # Exit cleanly, which releases the leases.
    watcher.run(interval)


@app.command()
def status(
    index: IndexName,
    as_json: Annotated[bool, Option("--json", help="One JSON object.")] = False,
) -> None:
    """Coverage, lag, queue and workers, and the documents that have no terms, with reasons."""
    from indexer.cli import reports
    from indexer.cluster.client import connect
    from indexer.queueing.broker import Broker
    from indexer.queueing.status import status

    reports.show_status(status(connect(), index, Broker.if_configured()), as_json=as_json)


def _paths(fields: str | None) -> list[str] | None:
    if fields is None:
        return None
    if not (paths := [path.strip() for path in fields.split(",") if path.strip()]):
        raise IndexerError("--fields is empty: name some, as in --fields title,text.")
    return paths
