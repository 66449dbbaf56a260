"""The result of enriching one range."""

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
    """The sequence numbers of our own in-place writes, which need not be read again."""
    rejected: list[Rejection] = field(default_factory=list)
