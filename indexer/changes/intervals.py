"""Sets of sequence numbers, held as sorted spans."""

from collections.abc import Iterable, Iterator

Span = tuple[int, int]
"""The numbers above the first, up to and including the second."""


def union(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for after, until in sorted(spans):
        if merged and after <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(until, merged[-1][1]))
        elif after < until:
            merged.append((after, until))
    return merged


def gaps(within: Span, covered: Iterable[Span]) -> list[Span]:
    """What `covered` leaves of `within`."""
    start, end = within
    left = []
    for after, until in (*union(covered), (end, end)):
        if start < min(after, end):
            left.append((start, min(after, end)))
        start = max(start, until)
    return left


def width(spans: Iterable[Span]) -> int:
    return sum(until - after for after, until in spans)


def bridged(spans: Iterable[Span], limit: int) -> Iterator[Span]:
    """Newest first, with neighbours joined as long as the whole is at most `limit` wide."""
    waiting = union(spans)
    while waiting:
        after, until = waiting.pop()
        while waiting and until - waiting[-1][0] <= limit:
            after = waiting.pop()[0]
        yield after, until
