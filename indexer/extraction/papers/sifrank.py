"""Sun et al. (2020), "SIFRank: A New Baseline for Unsupervised Keyphrase Extraction Based on
Pre-Trained Language Model"."""

from indexer.core.arrays import unit
from indexer.extraction.method import Method
from indexer.extraction.papers.anchors import sif_means
from indexer.extraction.papers.candidates import Commonest
from indexer.extraction.papers.subject import Scored, Subject, one_at_a_time


def score(subject: Subject) -> Scored:
    vectors, document = sif_means(subject.text, subject.candidates, subject.encoded)
    cosines = unit(vectors) @ unit(document)
    return Scored(cosines, signals={"cosine to the text": cosines})


# It builds no graph, so it can afford more candidates.
METHOD = Method(
    candidates=Commonest(limit=5000), rank=one_at_a_time(score), needs_vectors=lambda _: True
)
