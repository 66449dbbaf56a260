"""Sun et al. (2020), "SIFRank: A New Baseline for Unsupervised Keyphrase Extraction Based on
Pre-Trained Language Model"."""

from indexer.core.arrays import unit
from indexer.extraction.method import Method, Ranking, Subject
from indexer.extraction.papers.anchors import WHOLE_TEXT, sif_means
from indexer.extraction.papers.candidates import Commonest


def rank(subject: Subject) -> Ranking:
    vectors, document = sif_means(subject.text, subject.candidates, subject.encoded)
    cosines = unit(vectors) @ unit(document)
    return Ranking(subject.candidates, cosines, signals={"cosine to the text": cosines})


# It builds no graph, so it can afford more candidates.
METHOD = Method(candidates=Commonest(limit=5000), rank=rank, encoding=lambda _: WHOLE_TEXT)
