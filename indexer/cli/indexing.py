"""`indexer reindex`, `watch` and `status`."""

import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from indexer.cli.options import Changes, DeviceFlag, JobsFlag, extraction_flags, field_paths
from indexer.core.errors import IndexerError
from indexer.core.options import Options

if TYPE_CHECKING:
    from indexer.vocabulary import Vocabulary

app = typer.Typer()

IndexName = Annotated[
    str, Argument(metavar="INDEX", help="An index, alias, data stream or pattern.")
]
FieldsFlag = Annotated[
    str | None,
    Option(help="Comma-separated text fields.  [default: as before, else the usual names]"),
]
TargetFlag = Annotated[
    str | None, Option(help="The field that holds the terms.  [default: index_terms]")
]
VocabularyFlag = Annotated[
    str | None,
    Option(
        metavar="FILE|learn|none",
        help="Topics: your edits, a controlled vocabulary, learnt ones or none.  [default: learn]",
    ),
]
IntoFlag = Annotated[
    str | None, Option(metavar="NAME", help="The copy's name.  [default: enriched-INDEX]")
]
InPlaceFlag = Annotated[
    bool, Option("--in-place", help="Write the terms into INDEX itself. Needs --versions.")
]
VersionsFlag = Annotated[
    Literal["internal", "external"] | None,
    Option(help="With --in-place: external if your application sets document versions."),
]


@app.command()
@extraction_flags
def reindex(
    index: IndexName,
    *,
    changes: Changes,
    fields: FieldsFlag = None,
    target: TargetFlag = None,
    vocabulary: VocabularyFlag = None,
    into: IntoFlag = None,
    in_place: InPlaceFlag = False,
    versions: VersionsFlag = None,
    queue: Annotated[bool, Option("--queue", help="Have the Celery workers do it.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Show what would change.")] = False,
    remove: Annotated[
        bool, Option("--remove", help="Delete the copy, or remove terms that are in place.")
    ] = False,
    rescan: Annotated[
        bool, Option("--rescan", help="Check every document, and try the failed ones again.")
    ] = False,
    rebuild: Annotated[
        bool, Option("--rebuild", help="Fill a new index, and swap it in behind the same name.")
    ] = False,
    definition: Annotated[
        Path | None, Option(help="With --rebuild: a JSON file of new settings or mappings.")
    ] = None,
    yes: Annotated[
        bool, Option("--yes", help="Do not ask before --remove, or --rebuild in place.")
    ] = False,
    internal_versions: Annotated[bool, Option("--internal-versions", hidden=True)] = False,
    device: DeviceFlag = "auto",
    jobs: JobsFlag = None,
) -> None:
    """Bring an index's enriched copy up to date. The index is only read. Options are remembered."""
    from indexer.cli import reindexing
    from indexer.enrichment.choices import Choices
    from indexer.sinks.definition import Definition

    if rebuild and (queue or remove):
        raise IndexerError(f"--rebuild cannot be combined with --{'queue' if queue else 'remove'}.")
    if definition and not rebuild:
        raise IndexerError("--definition needs --rebuild: an open index cannot take it.")
    choices = Choices(
        fields=field_paths(fields),
        target=target,
        options=changes,
        vocabulary=_vocabulary(vocabulary, changes),
        into=into,
        in_place=in_place,
        versions=versions,
        enabled=not remove,
        rescan=rescan,
        internal_versions=internal_versions,
        rebuild=rebuild,
        definition=Definition.read(definition) if definition else None,
    )
    if dry_run:
        reindexing.preview(index, choices, device)
    else:
        reindexing.run(index, choices, queue=queue, yes=yes, device=device, jobs=jobs)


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
    vocabulary: VocabularyFlag = None,
    into: IntoFlag = None,
    in_place: InPlaceFlag = False,
    versions: VersionsFlag = None,
    interval: Annotated[
        float, Option(min=0.05, max=5, help="Seconds between polls for changes.")
    ] = 0.5,
    metrics_port: Annotated[
        int | None,
        Option(min=1, max=65535, envvar="INDEXER_METRICS_PORT", help="Serve Prometheus metrics."),
    ] = None,
    metrics_host: Annotated[
        str, Option(envvar="INDEXER_METRICS_HOST", help="The address to serve them on.")
    ] = "127.0.0.1",
) -> None:
    """Follow new, changed and deleted documents, and queue the work for the workers."""
    from indexer.cluster.client import connect
    from indexer.core import logs
    from indexer.enrichment.choices import Choices
    from indexer.queueing import metrics
    from indexer.queueing.broker import Broker
    from indexer.queueing.watcher import Watcher

    logs.configure(service=True)
    if into and len(indices) > 1:
        raise IndexerError("--into names one copy: give one INDEX, or join them with commas.")
    choices = Choices(
        fields=field_paths(fields),
        target=target,
        options=changes,
        vocabulary=_vocabulary(vocabulary, changes),
        into=into,
        in_place=in_place,
        versions=versions,
        enabled=True if in_place else None,
    )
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
    """Show the copy, its coverage and lag, the queue, and why any documents have no terms."""
    from indexer.cli import reports
    from indexer.cluster.client import connect
    from indexer.queueing.broker import Broker
    from indexer.queueing.status import status

    reports.show_status(status(connect(), index, Broker.if_configured()), as_json=as_json)


def _vocabulary(
    given: str | None, changes: Changes
) -> Vocabulary | Literal["learn", "none"] | None:
    if given is None or given == "learn" or given == "none":
        return given  # type: ignore[return-value]
    from indexer.vocabulary import read_vocabulary

    return read_vocabulary(given, Options(language=changes.get("language", "auto")).main_language)
