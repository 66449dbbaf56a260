"""Smooth inverse frequency (Arora et al., 2017): word weights under which rare words count most."""

import math

import numpy as np

from indexer.core.arrays import Floats

SMOOTHING = 2.7e-4


def sif_weights(rarity: Floats) -> Floats:
    weights: Floats = SMOOTHING / (SMOOTHING + np.exp(rarity * -math.log(10)))
    return weights
