"""The fitted weights of the signals by which topics are learnt and assigned.

They are written by `indexer.training.topics`.
"""

import functools
import json
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from indexer.core.arrays import Floats


@functools.cache
def weights(model: str) -> Mapping[str, float]:
    fitted: dict[str, float] = json.loads((files(__package__) / "weights.json").read_text())[model]
    return fitted


def weigh(model: str, signals: Mapping[str, NDArray[Any]]) -> Floats:
    """The weighted sum of the signals, which is a logarithm of odds."""
    fitted = weights(model)
    total = np.full(len(next(iter(signals.values()))), fitted.get("constant", 0.0))
    for name, values in signals.items():
        total += fitted[name] * values
    return total
