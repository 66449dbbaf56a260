"""Boudin (2018), "Unsupervised Keyphrase Extraction with Multipartite Graphs"."""

from indexer.core.arrays import Floats
from indexer.extraction.graph import pagerank, proximity
from indexer.extraction.method import Method, Ranking, Subject
from indexer.extraction.papers.candidates import Commonest
from indexer.extraction.papers.topics import multipartite_graph, topics

NEIGHBOURS = 256


def rank(subject: Subject, meaning: Floats | float = 1.0) -> Ranking:
    """Rank on the multipartite graph. Kimura et al. differ only in passing `meaning`."""
    candidates = subject.candidates
    weights = proximity(candidates, neighbours=NEIGHBOURS) * meaning
    clusters = topics(subject.text, candidates, subject.language)
    graph = multipartite_graph(weights, clusters, candidates.starts[candidates.firsts])
    return Ranking(candidates, pagerank(graph), graph, {"weight of edges in": graph.sum(0)})


METHOD = Method(candidates=Commonest(), rank=rank)
