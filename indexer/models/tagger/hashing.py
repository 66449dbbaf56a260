"""The two hashes by which spaCy finds a string's embedding rows.

They are written out here because importing spaCy costs more time and memory than all the rest of
extraction. The tests hold them to spaCy's results.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Wide = NDArray[Any]
"""Unsigned 64-bit integers, whose arithmetic wraps around."""
LONGEST = 128
"""Only this many bytes of a string are hashed. No model has a longer word."""


def string_ids(strings: Sequence[str]) -> Wide:
    """Each string's MurmurHash64A, with seed 1."""
    encoded = [string.encode()[:LONGEST] for string in strings]
    sizes = np.fromiter(map(len, encoded), np.uint64, len(encoded))
    width = int(sizes.max(initial=0)) // 8 + 1
    blocks = np.array(encoded, f"S{8 * width}").view("<u8").reshape(len(encoded), width)
    factor = np.uint64(0xC6A4A7935BD1E995)
    state = 1 ^ sizes * factor
    for number, block in enumerate(blocks.T):
        mixed = block * factor
        mixed = np.where(sizes >= 8 * (number + 1), (mixed ^ mixed >> 47) * factor, block)
        state = np.where(sizes > 8 * number, (state ^ mixed) * factor, state)
    state = (state ^ state >> 47) * factor
    ids: Wide = state ^ state >> 47
    return ids


def sorted_pairs(pairs: Iterable[tuple[int, int]]) -> Wide:
    """A look-up table of two rows: the ids in order, and the value of each."""
    return np.array(sorted(pairs), np.uint64).reshape(-1, 2).T.copy()


def four_keys(ids: Wide, seeds: Wide) -> Wide:
    """The 128 bits of each id's MurmurHash3, in four parts along a new last axis."""
    low = ids * 0x87C37B91114253D5
    low = ((low << 31 | low >> 33) * 0x4CF5AD432745937F ^ seeds ^ 8) + (seeds ^ 8)
    high = avalanche(low + (seeds ^ 8))
    low = avalanche(low) + high
    high += low
    return np.stack([low, high], axis=-1).view("<u4").astype(np.uint64)


def avalanche(state: Wide) -> Wide:
    for factor in (0xFF51AFD7ED558CCD, 0xC4CEB9FE1A85EC53, 1):
        state = (state ^ state >> 33) * np.uint64(factor)
    return state
