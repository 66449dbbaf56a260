"""Sun et al. (2020), "SIFRank: A New Baseline for Unsupervised Keyphrase Extraction Based on
Pre-Trained Language Model"."""

import numpy as np

from indexer.core.arrays import unit
from indexer.extraction.method import Ranking, Subject
from indexer.extraction.sif import sif_means

MU = 3.4


def rank(subject: Subject) -> Ranking:
    vectors, document = sif_means(subject.text, subject.candidates, subject.encoded)
    cosines = unit(vectors) @ unit(document)
    return Ranking(subject.candidates, cosines, signals={"cosine to the text": cosines})


def rank_plus(subject: Subject) -> Ranking:
    plain = rank(subject)
    bias = np.exp(1 / (subject.candidates.firsts + 1 + MU))
    bias /= bias.sum()
    signals = {**plain.signals, "position bias": bias}
    return Ranking(subject.candidates, plain.scores * bias, signals=signals)
