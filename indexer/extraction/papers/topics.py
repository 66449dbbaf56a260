"""The multipartite graph of Boudin (2018), which `multipartite` and `midpoint` share."""

import numpy as np
import Stemmer

from indexer.core.arrays import Floats, Ints
from indexer.extraction.candidates import Candidates
from indexer.text.languages import Language
from indexer.text.tagged import Texts

CUT = 0.74
ALPHA = 1.1


def topics(text: Texts, candidates: Candidates, language: Language) -> Ints:
    """Cluster candidates by the Jaccard distance between their stems, with average linkage."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    if len(candidates) == 1:
        return np.zeros(1, np.intp)
    stem = Stemmer.Stemmer(language.stemmer, 0).stemWords if language.stemmer else list
    spans = zip(*candidates.spans, strict=True)
    numbers: dict[str, int] = {}
    cells = [
        (row, numbers.setdefault(word, len(numbers)))
        for row, (start, end) in enumerate(spans)
        for word in stem(text.keys[start:end])
    ]
    members = np.zeros((len(candidates), len(numbers)), np.float32)
    members[tuple(np.array(cells).T)] = 1
    shared = (members @ members.T).astype(np.float64)
    distances = 1 - shared / (np.add.outer(shared.diagonal(), shared.diagonal()) - shared)
    tree = linkage(squareform(distances, checks=False), "average")
    clusters: Ints = fcluster(tree, CUT, "distance")
    return clusters


def multipartite_graph(weights: Floats, topics: Ints, positions: Ints) -> Floats:
    """Drop the edges inside topics, and steer the edges into a topic to its first candidate.

    Candidates are in order of `positions`, their first occurrences, counted from 0.
    """
    weights = np.where(topics[:, None] == topics, 0.0, weights)
    names, leaders = np.unique(topics, return_index=True)
    followers = topics[:, None] == names
    followers[leaders] = False
    weights[:, leaders] += ALPHA * np.exp(1 / (positions[leaders] + 1)) * (weights @ followers)
    return weights
