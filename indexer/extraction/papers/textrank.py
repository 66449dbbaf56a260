"""Mihalcea and Tarau (2004), "TextRank: Bringing Order into Text"."""

import numpy as np

from indexer.extraction.graph import pagerank, pair_counts
from indexer.extraction.method import Method
from indexer.extraction.papers.candidates import Commonest
from indexer.extraction.papers.subject import Scored, Subject, one_at_a_time


def score(subject: Subject) -> Scored:
    """Rank words on an unweighted graph with a window of two. A phrase sums its words' scores."""
    text, candidates = subject.text, subject.candidates
    spans = zip(*candidates.spans, strict=True)
    numbers: dict[str, int] = {}
    phrases = [[numbers.setdefault(w, len(numbers)) for w in text.keys[a:b]] for a, b in spans]

    words = zip(text.keys, text.tags, strict=True)
    nodes = np.array([numbers.get(key, -1) if tag in "NPJW" else -1 for key, tag in words])
    adjacent = (nodes[:-1] >= 0) & (nodes[1:] >= 0)
    counts = pair_counts(nodes[:-1][adjacent], nodes[1:][adjacent], len(numbers))
    word_scores = pagerank(np.sign(counts)).tolist()

    scores = np.array([sum(word_scores[word] for word in phrase) for phrase in phrases])
    means = scores / [len(phrase) for phrase in phrases]
    return Scored(scores, signals={"mean rank of its words": means})


METHOD = Method(candidates=Commonest(), rank=one_at_a_time(score))
