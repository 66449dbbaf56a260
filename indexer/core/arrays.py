"""Array types and small helpers that the numerical code shares."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def unit(vectors: Floats) -> Floats:
    """Scale each vector to length one, leaving zero vectors as they are."""
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))
    scaled: Floats = vectors / np.maximum(lengths, 1e-12)[..., None]
    return scaled


def grown(table: NDArray[Any], used: int, rows: NDArray[Any]) -> NDArray[Any]:
    """Write `rows` after the `used` rows of `table`, which is replaced if it has no room."""
    if used + len(rows) > len(table):
        larger = np.empty((2 * (used + len(rows)), *rows.shape[1:]), rows.dtype)
        if used:
            larger[:used] = table[:used]
        table = larger
    table[used : used + len(rows)] = rows
    return table
