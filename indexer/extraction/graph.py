"""The parts that the graph methods share: co-occurrence, the meaning of an edge, and PageRank."""

import numpy as np

from indexer.core.arrays import Floats, Ints, unit
from indexer.core.options import EdgePoint
from indexer.extraction.candidates import Candidates

BLOCK = 1024


def proximity(candidates: Candidates, *, neighbours: int) -> Floats:
    """w_ij = Σ 1 / distance over pairs of occurrences, from the earlier one's last word.

    Each occurrence is paired with the next `neighbours` only, so cost is linear in the text.
    """
    size, total = len(candidates), len(candidates.owners)
    owners, starts, ends = candidates.owners, candidates.starts, candidates.ends
    steps = np.arange(1, min(neighbours, total) + 1)
    # Pad with occurrences that overlap everything, and so get no weight.
    later_starts = np.concatenate([starts, steps * 0 - 1])
    later_owners = np.concatenate([owners, steps * 0])
    weights = np.zeros(size * size)
    for block in range(0, total, BLOCK):
        earlier = np.arange(block, min(block + BLOCK, total))[:, None]
        later = earlier + steps
        distances = later_starts[later] - ends[earlier] + 1
        closeness = (distances > 0) / np.maximum(distances, 1)
        pairs = owners[earlier] * size + later_owners[later]
        weights += np.bincount(pairs.ravel(), closeness.ravel(), size * size)
    return undirected(weights.reshape(size, size))


def pair_counts(first: Ints, second: Ints, size: int) -> Floats:
    """How often each two of `size` nodes are paired, in either order."""
    counts = np.bincount(first * size + second, minlength=size * size)
    return undirected(counts.reshape(size, size).astype(np.float64))


def undirected(weights: Floats) -> Floats:
    both = weights + weights.T
    np.fill_diagonal(both, 0)
    return both


def edge_meaning(vectors: Floats, document: Floats, point: EdgePoint = "midpoint") -> Floats:
    """The cosine between the document and a point on each edge, clipped at zero.

    No point is built. With G = V Vᵀ and s = V d, the point a·v_i + b·v_j has the cosine
    (a s_i + b s_j) / √(a² G_ii + b² G_jj + 2ab G_ij) to a document vector of length one.
    """
    gram, dots = vectors @ vectors.T, vectors @ unit(document)
    squares = gram.diagonal()
    if point == "nearer":
        cosines = dots / np.sqrt(np.maximum(squares, 1e-24))
        nearer: Floats = np.maximum.outer(cosines, cosines).clip(0)
        return nearer
    if point == "bisector":
        # The bisector of the angle at d cuts the edge in the ratio |d − v_i| : |d − v_j|. Scaling
        # each vector by the inverse of its distance makes that point the midpoint, up to length.
        distances = np.linalg.norm(vectors - document, axis=1, keepdims=True)
        return edge_meaning(vectors / np.maximum(distances, 1e-6), document)
    lengths = np.sqrt(np.maximum(np.add.outer(squares, squares) + 2 * gram, 1e-24))
    meaning: Floats = np.maximum(np.add.outer(dots, dots), 0) / lengths
    return meaning


def pagerank(weights: Floats, *, damping: float = 0.85, restart: Floats | None = None) -> Floats:
    """The stationary scores, where weights[i, j] is the edge from i to j.

    Graphs here have a few hundred nodes at most, so one exact solve beats iterating.
    """
    size = len(weights)
    totals = weights.sum(1)
    system = weights.T * (-damping / np.where(totals > 0, totals, 1))
    system.flat[:: size + 1] += 1
    scores = np.linalg.solve(system, np.ones(size) if restart is None else restart)
    normalised: Floats = scores / scores.sum()
    return normalised
