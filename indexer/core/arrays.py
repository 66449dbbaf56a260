"""Array types, and the few operations on whole batches that the numerical code shares."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Hashes = NDArray[np.uint64]
"""Unsigned 64-bit integers, whose arithmetic wraps around."""


class Groups(NamedTuple):
    firsts: Ints
    """For each group, the place of its first member. Groups are numbered in this order."""
    numbers: Ints
    """For each value, its group."""


def unit(vectors: Floats) -> Floats:
    """Scale each vector to length one, leaving zero vectors as they are."""
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))
    scaled: Floats = vectors / np.maximum(lengths, 1e-12)[..., None]
    return scaled


def group(values: NDArray[Any]) -> Groups:
    """Group equal values."""
    order = values.argsort()
    is_new = changes(values[order])
    firsts = np.minimum.reduceat(order, is_new.nonzero()[0])
    is_first = np.zeros(len(values), np.bool_)
    is_first[firsts] = True
    numbers = np.empty(len(values), np.intp)
    numbers[order] = (is_first.cumsum() - 1)[firsts][is_new.cumsum() - 1]
    return Groups(is_first.nonzero()[0], numbers)


def changes(values: NDArray[Any]) -> Bools:
    """A mask of the values that differ from the one before, and of the first."""
    is_new = np.empty(len(values), np.bool_)
    is_new[:1] = True
    np.not_equal(values[1:], values[:-1], out=is_new[1:])
    return is_new


def find(ordered: NDArray[Any], values: NDArray[Any]) -> tuple[Ints, Ints]:
    """The places of the values that the sorted array has, and their places in that array."""
    if not len(ordered):
        return np.empty(0, np.intp), np.empty(0, np.intp)
    places = np.minimum(ordered.searchsorted(values), len(ordered) - 1)
    found = (ordered[places] == values).nonzero()[0]
    return found, places[found]


def tally(ordered: NDArray[Any], values: NDArray[Any]) -> Ints:
    """How often each value occurs in the sorted array."""
    counts: Ints = ordered.searchsorted(values, "right") - ordered.searchsorted(values)
    return counts


def running(values: NDArray[Any], dtype: type[np.integer[Any]] = np.int32) -> Ints:
    """Sums of integers, so that `sums[end] - sums[start]` is the sum of any span.

    Floats must not be summed like this: the rounding would depend on the texts before.
    """
    sums = np.zeros(len(values) + 1, dtype)
    values.cumsum(dtype=dtype, out=sums[1:])
    return sums


def ranks(ordered: Ints) -> Ints:
    """Each value's place among its equals in a sorted array: [4, 4, 7] gives [0, 1, 0]."""
    places = np.arange(len(ordered))
    within: Ints = places - np.maximum.accumulate(places * changes(ordered))
    return within


def spread(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """Every place in these spans, span after span, and where each span begins in that array."""
    sizes = ends - starts
    offsets = sizes.cumsum() - sizes
    return (starts - offsets).repeat(sizes) + np.arange(sizes.sum()), offsets


def best_first(groups: Ints, scores: NDArray[Any]) -> Ints:
    """The order that sorts by group and then by falling score. Of equals, the earlier comes first.

    One sort of packed integers is ten times as fast as `lexsort`. It holds 1,024 groups and four
    million scores.
    """
    bits = scores.astype(np.float32).view(np.int32).astype(np.int64)
    falling = np.where(bits < 0, bits + 2**32, 2**31 - 1 - bits)
    packed = (groups.astype(np.int64) << 54 | falling << 22 | np.arange(len(scores))).view(
        np.uint64
    )
    packed.sort()
    return (packed & np.uint64(2**22 - 1)).view(np.int64)
