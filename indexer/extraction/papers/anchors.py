"""Candidate and document vectors: SIF means of Embed Anchors (Kimura et al., eq. 11)."""

import itertools
from collections.abc import Iterator

import numpy as np

from indexer.core.arrays import Floats, spread
from indexer.extraction.candidates import Candidates
from indexer.extraction.sif import sif_weights
from indexer.text.tagged import Texts


def sif_means(
    text: Texts, candidates: Candidates, encoded: Iterator[Floats]
) -> tuple[Floats, Floats]:
    """A vector for each candidate, and the document's. `encoded` has a matrix for each passage.

    A word's anchor is the mean of its vectors in the document. Passages are summed as they come,
    so memory does not grow with the text.
    """
    firsts = candidates.firsts
    starts, sizes = candidates.starts[firsts], (candidates.ends - candidates.starts)[firsts]
    places, offsets = spread(starts, starts + sizes)
    numbers: dict[str, int] = {}
    for place in places.tolist():
        numbers.setdefault(text.keys[place], len(numbers))
    anchor_of = np.array([numbers.get(key, -1) for key in text.keys])
    is_word = ~text.tagged(",(.")
    weights = sif_weights(text.traits["rarity"]) * is_word

    first = next(encoded)
    # The last row collects the words of no candidate.
    sums = np.zeros((len(numbers) + 1, first.shape[1]), np.float32)
    document, start = np.zeros_like(first[0]), 0
    for vectors in itertools.chain([first], encoded):
        part = slice(start, start := start + len(vectors))
        present = np.unique(anchor_of[part])
        sums[present] += (present[:, None] == anchor_of[part]).astype(np.float32) @ vectors
        document += weights[part] @ vectors
    counts = np.bincount(anchor_of + 1)[1:]
    anchors = anchor_of[places]
    words = sums[anchors] * (weights[places] / counts[anchors])[:, None].astype(np.float32)
    means = np.add.reduceat(words, offsets) / sizes[:, None].astype(np.float32)
    return means, document / max(int(is_word.sum()), 1)
