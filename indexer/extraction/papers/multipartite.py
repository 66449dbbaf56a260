"""Boudin (2018), "Unsupervised Keyphrase Extraction with Multipartite Graphs"."""

from indexer.core.arrays import Floats
from indexer.extraction.candidates import Spans
from indexer.extraction.graph import pagerank, proximity
from indexer.extraction.method import Method
from indexer.extraction.papers.candidates import Commonest
from indexer.extraction.papers.subject import Scored, Subject, one_at_a_time
from indexer.extraction.papers.topics import multipartite_graph, topics

NEIGHBOURS = 256


def score(subject: Subject, meaning: Floats | float = 1.0) -> Scored:
    """Rank on the multipartite graph. Kimura et al. differ only in passing `meaning`."""
    candidates = subject.candidates
    spans, owners = Spans(candidates.starts, candidates.ends), candidates.owners
    (weights,) = (
        proximity(spans, owners * 0, owners, shape=(1, len(candidates)), neighbours=NEIGHBOURS)
        * meaning
    )
    clusters = topics(subject.text, candidates, subject.language)
    graph = multipartite_graph(weights, clusters, candidates.starts[candidates.firsts])
    return Scored(pagerank(graph), graph, {"weight of edges in": graph.sum(0)})


METHOD = Method(candidates=Commonest(), rank=one_at_a_time(score))
