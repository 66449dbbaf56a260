"""What came of a range."""

from collections import Counter
from dataclasses import dataclass, field

from indexer.changes.feed import Range
from indexer.changes.intervals import Interval
from indexer.sinks.sink import Rejection, Tally


@dataclass
class Receipt:
    range: Range
    tally: Tally = field(default_factory=Counter)
    own_writes: list[Interval] = field(default_factory=list)
    """Our writes are changes too, but they need no second look."""
    rejected: list[Rejection] = field(default_factory=list)
