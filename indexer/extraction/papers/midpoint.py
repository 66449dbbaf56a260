"""Kimura, Kusu, Teramoto and Hatano, "An Unsupervised Key-phrase Extraction Method using Word
Embedding and Co-occurrence Graph of Noun Phrase"."""

from dataclasses import replace

from indexer.extraction.graph import edge_meaning
from indexer.extraction.method import Method
from indexer.extraction.papers import multipartite
from indexer.extraction.papers.anchors import sif_means
from indexer.extraction.papers.candidates import Commonest
from indexer.extraction.papers.subject import Scored, Subject, one_at_a_time


def score(subject: Subject) -> Scored:
    vectors, document = sif_means(subject.text, subject.candidates, subject.encoded)  # eq. 5, 11
    meaning = edge_meaning(vectors, document, subject.options.edge_point)  # eq. 8, 9
    ranking = multipartite.score(subject, meaning)  # eq. 12, 3, 1
    return replace(ranking, signals={**ranking.signals, "cosine to the text": meaning.diagonal()})


METHOD = Method(candidates=Commonest(), rank=one_at_a_time(score), needs_vectors=lambda _: True)
