"""The midpoint graph, steered by a prior."""

import numpy as np

from indexer.extraction.candidates import best
from indexer.extraction.graph import edge_meaning, pagerank, proximity
from indexer.extraction.ranking import Ranking, Subject


def rank(subject: Subject) -> Ranking:
    text, candidates = subject.text, subject.candidates
    firsts = candidates.firsts()
    starts, ends = candidates.starts[firsts], candidates.ends[firsts]
    rarity = text.traits["rarity"]
    tags = np.append(text.codes(), 46)
    inside = np.isin(tags[starts - 1], list(b"NPJ")) | np.isin(tags[ends], list(b"NP"))
    odd = ~np.isin(tags[starts], list(b"NPJ")) | ~np.isin(tags[ends - 1], list(b"NP"))
    prior = np.exp(
        0.6 * np.log(candidates.counts())
        - 0.3 * np.log(starts + 10)
        - (ends - starts == 1)
        - 0.8 * (ends - starts > 3)
        - 1.7 * inside
        - odd
        + 0.4 * np.minimum(rarity[starts], 5)
    )
    kept = best(prior, 40 + 2 * subject.options.top)
    return Ranking(candidates.only(kept), prior[kept])
