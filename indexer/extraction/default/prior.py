"""The default method's prior: its logarithm is a weighted sum of signals.

Each signal has one weight for a short text and one for a long one. The weights are written by
`indexer.training.prior`, from training splits only.
"""

import functools
import json
import math
from importlib.resources import files

import numpy as np

from indexer.core.arrays import Floats
from indexer.extraction.method import Signals

SHORT, LONG = 170, 9000


def longness(words: int) -> float:
    """A text's length on a log scale, from 0 for an abstract to 1 for a whole paper."""
    return min(max(math.log(words / SHORT) / math.log(LONG / SHORT), 0), 1)


@functools.cache
def weights(encoder: str, names: tuple[str, ...]) -> Floats:
    fitted = json.loads((files(__package__) / "prior.json").read_text())[encoder]
    return np.array([fitted[name] for name in names]).T


def terms(signals: Signals, *, words: int, has_context: bool) -> Floats:
    """Return each signal's term in the prior's logarithm, shaped (signal, candidate)."""
    short, long = weights("contextual" if has_context else "static", tuple(signals))
    mixed = short + longness(words) * (long - short)
    products: Floats = np.array(list(signals.values()), np.float64) * mixed[:, None]
    return products
