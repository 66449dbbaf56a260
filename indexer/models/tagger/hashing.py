"""The two hashes by which spaCy finds a string's embedding rows.

They are written out here because importing spaCy costs more time and memory than all the rest of
extraction. The tests hold them to spaCy's results.
"""

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

Wide = NDArray[Any]
"""Unsigned 64-bit integers, whose arithmetic wraps around."""
MASK = 2**64 - 1


def string_id(text: str) -> int:
    """MurmurHash64A with seed 1."""
    data = text.encode()
    factor = 0xC6A4A7935BD1E995
    whole = len(data) & ~7
    state = 1 ^ (len(data) * factor & MASK)
    for (block,) in struct.iter_unpack("<Q", data[:whole]):
        block = block * factor & MASK
        state = (state ^ (block ^ block >> 47) * factor) * factor & MASK
    if whole < len(data):
        state = (state ^ int.from_bytes(data[whole:], "little")) * factor & MASK
    state = (state ^ state >> 47) * factor & MASK
    return state ^ state >> 47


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
