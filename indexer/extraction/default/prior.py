"""The default method's prior: its logarithm is a weighted sum of signals.

Each signal has one weight for a short text and one for a long one. Both are
shifted for each family of languages that builds its terms unlike English. The weights are written
by `indexer.training.prior`, from training splits only.
"""

import functools
import json
import math
from importlib.resources import files

import numpy as np

from indexer.core.arrays import Floats, Ints
from indexer.extraction.method import Signals

SHORT, LONG = 170, 9000


def longness(words: Ints) -> Floats:
    """Each text's length on a log scale, from 0 for an abstract to 1 for a whole paper."""
    scaled: Floats = np.log(np.clip(words, SHORT, LONG) / SHORT) / math.log(LONG / SHORT)
    return scaled.astype(np.float32)


@functools.cache
def weights(encoder: str, family: str, names: tuple[str, ...]) -> Floats:
    """Shaped (2, signal, 1): the weights in a short text, and how they change in a long one."""
    fitted = json.loads((files(__package__) / "prior.json").read_text())
    pairs = [(fitted[encoder][name], fitted.get(family, {}).get(name, (0, 0))) for name in names]
    short, long = np.array(pairs, np.float32).sum(1).T
    return np.stack([short, long - short])[..., None]


def terms(signals: Signals, longnesses: Floats, *, family: str, has_context: bool) -> Floats:
    """Each signal's term in the prior's logarithm, shaped (signal, candidate)."""
    short, change = weights("contextual" if has_context else "static", family, tuple(signals))
    products: Floats = change * longnesses
    products += short
    products *= np.array(list(signals.values()), np.float32)
    return products
