"""The parts that the graph methods share: co-occurrence, the meaning of an edge, and PageRank.

Each function takes one graph, or a stack of graphs of one size along a first axis.
"""

import numpy as np

from indexer.core.arrays import Floats, Ints, unit
from indexer.core.options import EdgePoint
from indexer.extraction.candidates import Spans

PAIRS_AT_ONCE = 2**15


def proximity(
    occurrences: Spans, graphs: Ints, nodes: Ints, *, shape: tuple[int, int], neighbours: int
) -> Floats:
    """w_ij = Σ 1 / distance over pairs of occurrences, from the earlier one's last word.

    `graphs` and `nodes` say where each occurrence belongs, and `shape` how many there are of each.
    An occurrence is paired with the next `neighbours` only, so cost is linear in the text.
    """
    count, size = shape
    sums = np.zeros(count * size * size, np.float32)
    rows, lasts = (graphs * size + nodes) * size, occurrences.ends - 1
    steps = np.arange(1, min(neighbours + 1, max(len(nodes), 2)))
    block = PAIRS_AT_ONCE // len(steps)
    for first in range(0, len(nodes), block):
        earlier = slice(first, first + block)
        later = np.arange(first, min(first + block, len(nodes)))[:, None] + steps
        distances = (occurrences.starts.take(later, mode="wrap") - lasts[earlier, None]).astype(
            np.float32
        )
        is_pair = (
            (distances > 0)
            & (graphs.take(later, mode="wrap") == graphs[earlier, None])
            & (later < len(nodes))
        )
        cells = rows[earlier, None] + nodes.take(later, mode="wrap")
        np.add.at(sums, cells.ravel(), (is_pair / np.maximum(distances, 1)).ravel())
    return undirected(sums.reshape(count, size, size))


def pair_counts(first: Ints, second: Ints, size: int) -> Floats:
    """How often each two of `size` nodes are paired, in either order."""
    counts = np.bincount(first * size + second, minlength=size * size)
    return undirected(counts.reshape(size, size).astype(np.float64))


def undirected(weights: Floats) -> Floats:
    both = weights + weights.swapaxes(-1, -2)
    np.einsum("...ii->...i", both)[...] = 0
    return both


def edge_meaning(vectors: Floats, document: Floats, point: EdgePoint = "midpoint") -> Floats:
    """The cosine between the document and a point on each edge, clipped at zero.

    No point is built. With G = V Vᵀ and s = V d, the point a·v_i + b·v_j has the cosine
    (a s_i + b s_j) / √(a² G_ii + b² G_jj + 2ab G_ij) to a document vector of length one.
    """
    if point == "bisector":
        # The bisector of the angle at d cuts the edge in the ratio |d − v_i| : |d − v_j|. Scaling
        # each vector by the inverse of its distance makes that point the midpoint, up to length.
        distances = np.linalg.norm(vectors - document[..., None, :], axis=-1, keepdims=True)
        return edge_meaning(vectors / np.maximum(distances, 1e-6), document)
    dots = vectors @ unit(document)[..., None]  # Shaped (node, 1), like `squares`.
    gram = vectors @ vectors.swapaxes(-1, -2).copy()
    squares = np.einsum("...ii->...i", gram)[..., None].copy()
    if point == "nearer":
        cosines = dots / np.sqrt(np.maximum(squares, 1e-24))
        nearer: Floats = np.maximum(cosines, cosines.swapaxes(-1, -2)).clip(0)
        return nearer
    gram += gram
    gram += squares
    gram += squares.swapaxes(-1, -2)
    meaning: Floats = np.maximum(dots + dots.swapaxes(-1, -2), 0)
    meaning /= np.sqrt(np.maximum(gram, 1e-24, out=gram), out=gram)
    return meaning


def pagerank(
    weights: Floats,
    *,
    damping: float = 0.85,
    restart: Floats | None = None,
    steps: int | None = None,
) -> Floats:
    """Scores x = restart + damping × the flow along the edges, where weights[i, j] is from i to j.

    They are not scaled to a sum. With little damping, a few `steps` come close to the solution.
    """
    totals = np.einsum("...ij->...i", weights)
    shares = damping / np.where(totals > 0, totals, 1)
    scores = restart = np.ones_like(totals) if restart is None else restart
    if steps is None:
        system = np.eye(weights.shape[-1]) - (weights * shares[..., None]).swapaxes(-1, -2)
        return np.linalg.solve(system, restart[..., None])[..., 0]
    for _ in range(steps):
        scores = restart + ((scores * shares)[..., None, :] @ weights)[..., 0, :]
    return scores
