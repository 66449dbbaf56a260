"""What a sink is given, and what it reports."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from indexer.cluster.stored import Stored

Outcome = Literal[
    "written",
    "current",  # It needed nothing.
    "superseded",  # It was deleted or given new text meanwhile, which is a later change.
    "skipped",  # It is marked with the reason instead of terms.
    "failed",  # Likewise.
    "rejected",  # It cannot be written to, not even to mark it.
]
Tally = Counter[Outcome]


class Rejection(NamedTuple):
    id: str
    reason: str


class Edit(NamedTuple):
    document: Stored
    terms: dict[str, Any] | None
    """None takes the field out."""
    outcome: Outcome = "written"


@dataclass
class WriteReport:
    """What happened to the documents that a sink was given."""

    tally: Tally = field(default_factory=Counter)
    own_writes: list[int] = field(default_factory=list)
    """The sequence numbers that our writes took in the source index. They need no reading."""
    rejected: list[Rejection] = field(default_factory=list)
