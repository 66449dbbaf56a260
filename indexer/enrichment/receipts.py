"""What came of a range."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from indexer.changes.feed import Range
from indexer.changes.spans import Span

Outcome = Literal[
    "written",
    "current",  # It needed nothing.
    "superseded",  # It was deleted or given new text meanwhile, which is a later change.
    "skipped",  # It is marked with the reason instead of terms.
    "failed",  # Likewise.
    "rejected",  # It cannot be written to, not even to mark it.
]
Tally = Counter[Outcome]


class Problem(NamedTuple):
    id: str
    reason: str


@dataclass
class Receipt:
    range: Range
    tally: Tally = field(default_factory=Counter)
    own_writes: list[Span] = field(default_factory=list)
    """Our writes are changes too, but they need no second look."""
    rejected: list[Problem] = field(default_factory=list)
