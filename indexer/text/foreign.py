"""Leaving out the sentences of a text that are in another language, as a tagger would misread them.

A half-translated manual has them, and so does a Spanish paper with an English abstract.
"""

import numpy as np

from indexer.core.arrays import spread
from indexer.text.tagged import Texts

FEWEST = 2


def blank_foreign_sentences(texts: Texts) -> None:
    """Tag as full stops the sentences in which other languages' stop words outnumber their own."""
    places = texts.traits["foreign"].nonzero()[0]
    if len(places) < FEWEST:
        return
    stops = np.append(-1, texts.tagged(".").nonzero()[0])
    sentences, counts = np.unique(stops.searchsorted(places), return_counts=True)
    sentences, counts = sentences[counts >= FEWEST], counts[counts >= FEWEST]
    if len(sentences):
        starts, ends = stops[sentences - 1] + 1, stops[sentences]
        is_foreign = counts > texts.count(texts.traits["stop word"], starts, ends)
        texts.codes[spread(starts[is_foreign], ends[is_foreign])[0]] = ord(".")
