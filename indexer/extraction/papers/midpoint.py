"""Kimura, Kusu, Teramoto and Hatano, "An Unsupervised Key-phrase Extraction Method using Word
Embedding and Co-occurrence Graph of Noun Phrase"."""

from dataclasses import replace

from indexer.extraction.graph import edge_meaning
from indexer.extraction.method import Ranking, Subject
from indexer.extraction.papers import multipartite
from indexer.extraction.sif import sif_means


def rank(subject: Subject) -> Ranking:
    vectors, document = sif_means(subject.text, subject.candidates, subject.encoded)  # eq. 5, 11
    meaning = edge_meaning(vectors, document, subject.options.edge_point)  # eq. 8, 9
    ranking = multipartite.rank(subject, meaning)  # eq. 12, 3, 1
    return replace(ranking, signals={**ranking.signals, "cosine to the text": meaning.diagonal()})
