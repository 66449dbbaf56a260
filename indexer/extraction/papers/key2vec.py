"""Mahata et al. (2018), "Key2Vec: Automatic Ranked Keyphrase Extraction from Scientific Articles
using Phrase Embeddings"."""

import itertools
import re

import numpy as np

from indexer.core.arrays import Floats, unit
from indexer.extraction.candidates import Candidates
from indexer.extraction.graph import pair_counts
from indexer.extraction.method import Method
from indexer.extraction.papers.anchors import sif_means
from indexer.extraction.papers.candidates import Commonest
from indexer.extraction.papers.chunks import chunks_and_entities
from indexer.extraction.papers.phrase_vectors import load_vectors
from indexer.extraction.papers.subject import Scored, Subject, one_at_a_time
from indexer.text.tagged import Texts

WINDOW = 5
DAMPING = 0.85
HIGHEST_COSINE = 0.95
LONGEST_ABSTRACT = 500
PASSES = 100


def score(subject: Subject) -> Scored:
    text, candidates = subject.text, subject.candidates
    if trained := subject.options.phrase_vectors:
        vectors = load_vectors(trained)(candidates.keys(text))
    else:
        vectors, _ = sif_means(text, candidates, subject.encoded)
    in_opening = candidates.starts < max(opening_length(text), candidates.ends[0])
    cosines = unit(vectors) @ unit(vectors[candidates.owners[in_opening]].sum(0))
    spread = np.ptp(cosines)
    theme = (cosines - cosines.min()) / spread if spread else np.ones(len(cosines))

    similarity = np.minimum(unit(vectors) @ unit(vectors).T, HIGHEST_COSINE)
    graph = mutual_information(candidates) / (1 - similarity)
    return Scored(theme_rank(graph, theme), graph, {"theme weight": theme})


def opening_length(text: Texts) -> int:
    """The title and an abstract's first sentence, or the first ten of a longer text."""
    sentences = 1 if text.ends[0] <= LONGEST_ABSTRACT else 10
    ends = re.compile(r"\.+").finditer(text.tags, text.title_ends[0] + 1)
    return next((end.end() for end in itertools.islice(ends, sentences - 1, None)), len(text.tags))


def mutual_information(candidates: Candidates) -> Floats:
    """Positive PMI of candidates that fall in one window, where a phrase is one token."""
    owners, starts, ends = candidates.owners, candidates.starts, candidates.ends
    places = np.concatenate([[0], np.cumsum(np.maximum(starts[1:] - ends[:-1], 0) + 1)])
    together = np.zeros((len(candidates), len(candidates)))
    for step in range(1, WINDOW):
        near = places[step:] - places[:-step] < WINDOW
        together += pair_counts(owners[:-step][near], owners[step:][near], len(candidates))
    totals = together.sum(1)
    ratios = together * together.sum() / np.maximum(np.outer(totals, totals), 1)
    information: Floats = np.log(np.maximum(ratios, 1))
    return information


def theme_rank(graph: Floats, theme: Floats) -> Floats:
    """The paper divides by degree, not by weight, which can diverge: each pass is normalised."""
    spread = DAMPING * graph / np.maximum((graph > 0).sum(1), 1)
    scores: Floats = theme / theme.sum()
    for _ in range(PASSES):
        previous, scores = scores, (1 - DAMPING) * theme + spread @ scores
        scores /= scores.sum()
        if np.abs(scores - previous).sum() < 1e-7:
            break
    return scores


METHOD = Method(
    candidates=Commonest(chunks_and_entities),
    rank=one_at_a_time(score),
    needs_vectors=lambda options: not options.phrase_vectors,
)
