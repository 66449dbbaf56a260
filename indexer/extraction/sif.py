"""Smooth inverse frequency (Arora et al., 2017): word weights under which rare words count most."""

from indexer.core.arrays import Floats

SMOOTHING = 2.7e-4


def sif_weights(rarity: Floats) -> Floats:
    weights: Floats = SMOOTHING / (SMOOTHING + 10**-rarity)
    return weights
