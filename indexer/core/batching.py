"""Cutting a stream into batches that are bounded by count and by size."""

import math
from collections.abc import Callable, Iterable, Iterator


def batched[T](
    items: Iterable[T],
    *,
    max_count: float = math.inf,
    max_size: float = math.inf,
    size_of: Callable[[T], int] = lambda _: 0,
) -> Iterator[list[T]]:
    """Lazily yield batches within both limits. An item over `max_size` gets a batch to itself."""
    batch: list[T] = []
    total = 0
    for item in items:
        size = size_of(item)
        if batch and total + size > max_size:
            yield batch
            batch, total = [], 0
        batch.append(item)
        total += size
        if len(batch) >= max_count:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
