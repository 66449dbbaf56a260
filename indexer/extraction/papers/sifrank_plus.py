"""SIFRank+ of Sun et al. (2020): SIFRank with a bias towards phrases that occur early."""

from dataclasses import replace

import numpy as np

from indexer.extraction.method import Ranking, Subject
from indexer.extraction.papers import sifrank

MU = 3.4


def rank(subject: Subject) -> Ranking:
    plain = sifrank.rank(subject)
    bias = np.exp(1 / (subject.candidates.firsts + 1 + MU))
    bias /= bias.sum()
    signals = {**plain.signals, "position bias": bias}
    return Ranking(subject.candidates, plain.scores * bias, signals=signals)


METHOD = replace(sifrank.METHOD, rank=rank)
