"""What every sink does: say which documents it needs, write them, and report."""

import logging
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from elasticsearch import Elasticsearch

from indexer.cluster.errors import Outdated
from indexer.cluster.routes import Route, reloaded
from indexer.cluster.stored import Stored
from indexer.core.errors import Unavailable
from indexer.core.printing import printable
from indexer.core.retries import Backoff

log = logging.getLogger(__name__)

ROUNDS = 6
"""How often a write is tried after conflicts or overload."""
OVERLOAD_BACKOFF = Backoff(first=0.1)

Outcome = Literal[
    "written",
    "current",  # It needed nothing.
    "superseded",  # It was deleted or given new text meanwhile, which is a later change.
    "deleted",  # It has left the source, and so the copy.
    "skipped",  # It is marked with the reason instead of terms.
    "failed",  # It is marked with the error instead of terms.
    "rejected",  # It cannot be written to, not even to mark it.
]
Tally = Counter[Outcome]


class Overtaken(Outdated):
    """A write landed after its settings were replaced, so its range must be checked again."""


class Rejection(NamedTuple):
    id: str
    reason: str


class Edit(NamedTuple):
    document: Stored
    terms: dict[str, Any] | None
    """None removes the field."""
    is_held: bool = False
    """Whether the destination already holds this document with these terms."""

    @property
    def outcome(self) -> Outcome:
        terms = self.terms or {}
        return "skipped" if terms.get("skipped") else "failed" if terms.get("failed") else "written"


@dataclass
class WriteReport:
    """What happened to the documents that a sink was given."""

    tally: Tally = field(default_factory=Counter)
    own_writes: list[int] = field(default_factory=list)
    """The sequence numbers that our writes took in the source index. They need no reading."""
    rejected: list[Rejection] = field(default_factory=list)


class Sink(ABC):
    """Writes source documents to a route's destination, and records the outcomes in `report`."""

    needs_vectors = False
    """Whether documents must be read with the embeddings that a server keeps out of `_source`."""

    def __init__(self, client: Elasticsearch, route: Route) -> None:
        self.client, self.route, self.settings = client, route, route.settings
        self.report = WriteReport()

    @abstractmethod
    def earlier(self, documents: Sequence[Stored]) -> list[Edit]:
        """An edit for each document, with its earlier terms if those still fit its text."""

    @abstractmethod
    def write(self, edits: Sequence[Edit]) -> None:
        """Write the edits, except where a later change has overtaken one."""

    def require_unblocked(self) -> None:
        """Raise if the destination is write-blocked, before any time is spent on extraction."""
        if block := self.route.destination.write_block:
            raise Unavailable(f"{self.route.destination.name} is blocked: lift index.{block}.")

    def _mapped(self, terms: dict[str, Any]) -> dict[str, Any]:
        """The part of `terms` that the destination's mapping has fields for.

        Workers are upgraded before the watcher that adds a release's new fields. The server would
        guess a type for those, which could never be changed, or else refuse the document.
        """
        fields, target = self.route.destination.fields, self.settings.target
        return {key: value for key, value in terms.items() if f"{target}.{key}" in fields}

    def _reject(self, document: Stored, reason: str) -> None:
        log.warning(
            "Cannot write %s/%s: %s", self.route.destination.name, printable(document.id), reason
        )
        self.report.tally["rejected"] += 1
        self.report.rejected.append(Rejection(document.id, reason))

    def _confirmed_route(self) -> Route:
        """The route as it is now. Raises if what has been read for it can no longer be trusted."""
        now = reloaded(self.client, self.route)
        pipelines = [each.source.setting("search.default_pipeline") for each in (self.route, now)]
        if pipelines[1] and not pipelines[0]:
            raise Unavailable(f"{now.source.name} got a search pipeline while it was being read.")
        return now
