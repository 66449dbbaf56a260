"""SIFRank+ of Sun et al. (2020): SIFRank with a bias towards phrases that occur early."""

from dataclasses import replace

import numpy as np

from indexer.extraction.papers import sifrank
from indexer.extraction.papers.subject import Scored, Subject, one_at_a_time

MU = 3.4


def score(subject: Subject) -> Scored:
    plain = sifrank.score(subject)
    bias = np.exp(1 / (subject.candidates.firsts + 1 + MU))
    bias /= bias.sum()
    signals = {**plain.signals, "position bias": bias}
    return Scored(plain.scores * bias, signals=signals)


METHOD = replace(sifrank.METHOD, rank=one_at_a_time(score))
