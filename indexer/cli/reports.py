"""How `reindex` and `status` show their work."""

import dataclasses
import json
import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from indexer.core.errors import IndexerError
from indexer.core.printing import printable

if TYPE_CHECKING:
    from indexer.cluster.settings import IndexSettings
    from indexer.enrichment.preview import Preview
    from indexer.enrichment.reindex import Report
    from indexer.queueing.status import Status
    from indexer.sinks.sink import Tally

log = logging.getLogger(__name__)

TOPIC_MODES = {"learn": "learnt", "closed": "from a vocabulary", "none": "off"}
LINE_EVERY = 5
"""The seconds between lines of progress when there is no terminal."""


def confirm(question: str) -> None:
    if not sys.stdin.isatty():
        raise IndexerError(f"{question} There is no terminal to ask on: pass --yes.")
    typer.confirm(question, abort=True, err=True)


@contextmanager
def progress(name: str, *, can_resume: bool = True) -> Iterator[Report]:
    try:
        with _bar(name) if sys.stderr.isatty() else _lines(name) as report:
            yield report
    except KeyboardInterrupt:
        log.warning("Stopped. The same command carries on from here." if can_resume else "Stopped.")
        raise typer.Exit(130) from None


@contextmanager
def _bar(name: str) -> Iterator[Report]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=Console(stderr=True), transient=True, refresh_per_second=4
    ) as bar:
        task = bar.add_task(escape(name), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=max(done, total))


@contextmanager
def _lines(name: str) -> Iterator[Report]:
    due = time.monotonic()

    def report(done: int, total: int) -> None:
        nonlocal due
        if time.monotonic() >= due:
            log.info("%s: %s of %s documents", name, f"{done:,}", f"{max(done, total):,}")
            due = time.monotonic() + LINE_EVERY

    yield report


def show_tally(name: str, tally: Tally) -> None:
    others = (f", {n:,} {outcome}" for outcome, n in tally.items() if n and outcome != "written")
    print(f"{name}: {tally['written']:,} written{''.join(others) if +tally else ', nothing to do'}")
    if bad := tally["failed"] + tally["rejected"]:
        raise IndexerError(f"{bad:,} could not be enriched: `indexer status {name}` says why.")


def show_preview(found: Preview, copy: str) -> None:
    from indexer.cluster.disk import readable

    source, destination, settings = (
        found.route.source,
        found.route.destination,
        found.route.settings,
    )
    part = f"the {found.checked:,} checked, of " if found.checked < found.documents else ""
    fate = "get new terms" if settings.enabled else "lose their terms"
    where = f" in {copy}" if settings.copy_of else ""
    count = f"{found.outdated:,} of {part}{found.documents:,}"
    print(f"{source.name}: {count} documents would {fate}{where}.")
    if found.route.is_new:
        print(f"The new index would take about {readable(found.disk)} of disk.")
    elif not destination.holds_terms(settings.target):
        print(f"The mapping would gain the field {settings.target}.")
    if settings.enabled:
        print(f"Settings: {_summary(settings)}")
    for id, phrases in found.samples.items():
        print(printable(f"  {id}: {', '.join(phrases)}", 1000))


def show_status(found: Status, *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(dataclasses.asdict(found)))
        return
    age = "no watcher" if found.lag_seconds is None else f"the oldest {found.lag_seconds:g} s old"
    rows = [
        ("Index", ", ".join(found.indices) or "gone"),
        ("Copy", found.copy or ("none: the terms are in place" if found.settings else "none yet")),
        ("Settings", _summary(found.settings) if found.settings else "none yet: run reindex"),
        ("Coverage", f"{found.enriched:,} of {found.documents:,} ({_percent(found.coverage)})"),
        ("Lag", f"{found.lag_documents:,} documents to check, {age}"),
    ]
    if found.no_text:
        rows.append(("No text", f"{found.no_text:,} documents have no text in the chosen fields"))
    if found.new_fields:
        rows.append(
            ("Not read", f"{', '.join(found.new_fields)}: new fields that --fields can add")
        )
    if found.fields_not_copied:
        rows.append(("Not held", f"{', '.join(found.fields_not_copied)}: _source lacks them"))
    if found.queue is not None:
        rows.append(("Queue", ", ".join(f"{n} {lane}" for lane, n in found.queue.items())))
        rows.append(("Workers", f"{found.workers}, with {found.worker_processes} processes"))
    reasons = {"Skipped": found.skipped_reasons, "Failed": found.failed_reasons}
    for label, each in (*reasons.items(), ("Rejected", found.rejected)):
        rows += [(label, f"{r.documents:,}: {r.reason} ({', '.join(r.ids)})") for r in each]
    for label, text in (*rows, *(("Problem", problem) for problem in found.problems)):
        print(f"{label:<10}{printable(text, 600)}")


def _percent(share: float) -> str:
    return f"{int(share * 1000) / 10:g}%"  # Rounded down, so that 100% means every document.


def _summary(settings: IndexSettings) -> str:
    if not settings.enabled:
        return "terms removed"
    options, fields = settings.options, ", ".join(settings.fields) or "no fields yet"
    is_auto = options.language == "auto"
    language = f"auto (mainly {options.main_language})" if is_auto else options.language
    return printable(
        f"{fields} -> {settings.target}; top {options.top}, "
        f"method {options.method}, encoder {options.encoder}, language {language}, "
        f"topics {TOPIC_MODES[settings.topics]}"
    )
