"""Polynomial hashes of keys, so that a phrase's hash follows from its words' in constant time."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from indexer.core.arrays import Hashes, Ints, ranks

BASE = 0x9E3779B97F4A7C15
LONGEST = 255
"""Only this many characters of a string are hashed."""
POWERS = np.array([pow(BASE, n, 2**64) for n in range(LONGEST + 2)], np.uint64)
INVERSES = np.array([pow(BASE, -n, 2**64) for n in range(LONGEST + 2)], np.uint64)
KEY_PART = re.compile(r"[^\s'\u3000-\u9fff]+|\S")
"""An apostrophe or a Chinese character is a part of its own, as a key has no spaces around it."""
DOCUMENT_BITS = 10
UNNUMBERED = np.uint64(2 ** (64 - DOCUMENT_BITS) - 1)
"""The bits of an id that do not hold its document's number."""


def hash_strings(strings: Sequence[str]) -> tuple[Hashes, Ints]:
    """Each string's hash, and how many characters went into it."""
    bare = [string[:LONGEST] for string in strings]
    sizes = np.fromiter(map(len, bare), np.intp, len(bare))
    characters = np.frombuffer("".join(bare).encode("utf-32-le", "surrogatepass"), np.uint32)
    sums = np.zeros(len(characters) + 1, np.uint64)
    (characters * POWERS[ranks(np.arange(len(bare)).repeat(sizes)) + 1]).cumsum(out=sums[1:])
    ends = sizes.cumsum()
    return sums[ends] - sums[ends - sizes], sizes


def hash_keys(keys: Iterable[str]) -> tuple[Hashes, Ints]:
    """Hash keys with a space after each word, so that how they were split makes no difference."""
    plain = (k if k.isascii() and "'" not in k else " ".join(KEY_PART.findall(k)) for k in keys)
    return hash_strings([f"{key} " if key else "" for key in plain])


def closed_up(first: Hashes, size: Ints, second: Hashes) -> Hashes:
    """The hash of two keys without the space between them. `size` is that of the first."""
    joined: Hashes = (
        first - np.uint64(ord(" ")) * POWERS.take(size) + second * POWERS.take(size - 1)
    )
    return joined


def hash_bags(bags: Sequence[Sequence[str]]) -> Hashes:
    """Hash each list of words so that their order does not count. A phrase's is its words' sum."""
    hashes = hash_strings([word for bag in bags for word in bag])[0]
    hashes ^= hashes >> np.uint64(29)  # Or words that swap letters would have equal sums.
    sums = np.zeros(len(hashes) + 1, np.uint64)
    (hashes * POWERS[1]).cumsum(out=sums[1:])
    edges = np.cumsum([0, *map(len, bags)])
    totals: Hashes = sums[edges[1:]] - sums[edges[:-1]]
    return totals


class SpanHasher:
    """Gives the hash of any span of a sequence of words, as `hash_keys` would of its key."""

    def __init__(self, hashes: Hashes, sizes: Ints) -> None:
        shifts, self._unshifts = np.ones((2, len(hashes) + 1), np.uint64)
        POWERS.take(sizes).cumprod(out=shifts[1:])
        INVERSES.take(sizes).cumprod(out=self._unshifts[1:])
        self._sums = np.zeros(len(hashes) + 1, np.uint64)
        (hashes * shifts[:-1]).cumsum(out=self._sums[1:])

    def __call__(self, starts: Ints, ends: Ints) -> Hashes:
        hashes: Hashes = (self._sums[ends] - self._sums[starts]) * self._unshifts[starts]
        return hashes


def in_document(documents: Ints, hashes: Hashes) -> Hashes:
    """Ids that are equal only for the same hash in the same document of a batch."""
    numbers = documents.astype(np.uint64) << np.uint64(64 - DOCUMENT_BITS)
    return numbers | hashes >> np.uint64(DOCUMENT_BITS)
