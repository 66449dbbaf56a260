"""Sets of sequence numbers, held as sorted intervals."""

from collections.abc import Iterable, Iterator

Interval = tuple[int, int]
"""`(after, until)` holds the numbers n with after < n <= until."""


def union(given: Iterable[Interval]) -> list[Interval]:
    merged: list[Interval] = []
    for after, until in sorted(given):
        if merged and after <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(until, merged[-1][1]))
        elif after < until:
            merged.append((after, until))
    return merged


def gaps(within: Interval, covered: Iterable[Interval]) -> list[Interval]:
    """Return the parts of `within` that are not in `covered`."""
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
    """Yield the intervals newest first, joining neighbours while the result is at most `limit`
    wide.
    """
    waiting = union(given)
    while waiting:
        after, until = waiting.pop()
        while waiting and until - waiting[-1][0] <= limit:
            after = waiting.pop()[0]
        yield after, until


def intersection(first: Iterable[Interval], second: Iterable[Interval]) -> list[Interval]:
    if not (merged := union(first)):
        return []
    whole = merged[0][0], merged[-1][1]
    return gaps(whole, [*gaps(whole, merged), *gaps(whole, second)])
