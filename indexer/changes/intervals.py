"""Sets of sequence numbers, held as sorted intervals."""

from collections.abc import Iterable, Iterator

Interval = tuple[int, int]
"""The numbers above the first, up to and including the second."""


def union(given: Iterable[Interval]) -> list[Interval]:
    merged: list[Interval] = []
    for after, until in sorted(given):
        if merged and after <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(until, merged[-1][1]))
        elif after < until:
            merged.append((after, until))
    return merged


def gaps(within: Interval, covered: Iterable[Interval]) -> list[Interval]:
    """What `covered` leaves of `within`."""
    start, end = within
    left = []
    for after, until in (*union(covered), (end, end)):
        if start < min(after, end):
            left.append((start, min(after, end)))
        start = max(start, until)
    return left


def width(given: Iterable[Interval]) -> int:
    return sum(until - after for after, until in given)


def bridged(given: Iterable[Interval], limit: int) -> Iterator[Interval]:
    """Newest first, with neighbours joined as long as the whole is at most `limit` wide."""
    waiting = union(given)
    while waiting:
        after, until = waiting.pop()
        while waiting and until - waiting[-1][0] <= limit:
            after = waiting.pop()[0]
        yield after, until
