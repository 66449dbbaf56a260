"""The ways in which `indexer reindex` runs: as a preview, here, on the queue, or as a rebuild."""

import signal
import sys

from elasticsearch import Elasticsearch

from indexer.cli import reports
from indexer.cluster import disk
from indexer.cluster.client import connect
from indexer.core import config
from indexer.core.options import Device
from indexer.core.printing import printable
from indexer.enrichment import preview as previewing
from indexer.enrichment.choices import Choices
from indexer.enrichment.planner import Planner
from indexer.enrichment.pool import LocalPool
from indexer.enrichment.reindex import reindex
from indexer.rebuild import Rebuild


def preview(name: str, choices: Choices, device: Device) -> None:
    client = connect()
    planner = Planner(client, name, choices)
    if _rebuilds_in_place(planner):
        rebuild = Rebuild(config.server(), name, choices, dry_run=True)
        reports.show_preview(
            previewing.preview(rebuild.planner, rebuild.route, device=device), name
        )
        print("A rebuild would copy every document to a new index, and swap the alias.")
    else:
        _preview_plan(client, planner, device)
    for change in choices.definition.changes() if choices.definition else ():
        print(f"The new index would have {printable(change)}")


def run(
    name: str, choices: Choices, *, queue: bool, yes: bool, device: Device, jobs: int | None
) -> None:
    client = connect()
    if choices.rebuild:
        # Treat SIGTERM like Ctrl-C, so that the new index is deleted and any block is lifted.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        if _rebuilds_in_place(Planner(client, name, choices)):
            _rebuild_in_place(name, choices, yes=yes, device=device, jobs=jobs)
            return
    if choices.enabled is False:
        plan = Planner(client, name, choices).plan()
        if not yes and sys.stdin.isatty():
            steps = [f"Delete the copy {plan.link.alias}?"] * bool(plan.obsolete)
            steps += [f"Take the terms out of every document in {name}?"] * bool(plan.routes)
            reports.confirm(" ".join(steps))
        if not (plan.routes or plan.faults):
            reindex(client, name, choices)
            print(f"{name}: the copy {plan.link.alias} has been deleted")
            return
    with reports.progress(name, can_resume=not choices.rebuild) as report:
        if queue:
            from indexer.queueing.backfill import backfill
            from indexer.queueing.broker import Broker

            tally = backfill(client, Broker().checked(), name, choices, report=report)
        else:
            with LocalPool(jobs=jobs, device=device) as pool:
                tally = reindex(client, name, choices, pool=pool, report=report)
    reports.show_tally(name, tally)


def _rebuilds_in_place(planner: Planner) -> bool:
    return planner.choices.rebuild and planner.is_all_in_place()


def _preview_plan(client: Elasticsearch, planner: Planner, device: Device) -> None:
    plan = planner.plan()
    for route in plan.routes:
        reports.show_preview(previewing.preview(planner, route, device=device), plan.link.alias)
    for each in plan.obsolete:
        print(f"{each.index.name}, of the copy {plan.link.alias}, would be deleted.")
    disk.require_room(client, (route for route in plan.routes if route.is_new))
    plan.raise_faults(has_others=bool(plan.routes))


def _rebuild_in_place(
    name: str, choices: Choices, *, yes: bool, device: Device, jobs: int | None
) -> None:
    rebuild = Rebuild(config.server(), name, choices)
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
    with (
        reports.progress(name, can_resume=False) as report,
        LocalPool(jobs=jobs, device=device) as pool,
    ):
        result = rebuild.run(pool, report)
    print(f"{name} is now {result.new}, with {result.documents:,} documents.")
    print(f"Writes were paused for {result.pause:.2f} s. The old index is kept as {result.kept}.")
    reports.show_tally(name, result.tally)
