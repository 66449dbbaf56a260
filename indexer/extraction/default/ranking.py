"""The midpoint graph of Kimura et al., steered by a prior.

Plain graph rank favours frequent, generic words. So the walk restarts at the prior, as in Key2Vec,
and an edge weighs co-occurrence × the midpoint's cosine to the text × the prior at its far end.
"""

import functools

import numpy as np

from indexer.core.arrays import Floats, unit
from indexer.extraction.candidates import Candidates, best
from indexer.extraction.default import prior, signals
from indexer.extraction.graph import edge_meaning, pagerank, proximity
from indexer.extraction.method import Ranking, Signals, Subject
from indexer.extraction.sif import sif_weights
from indexer.models.encoders import Encoder
from indexer.text.languages import Language
from indexer.text.tags import among

NODES = 48
NEIGHBOURS = 12
DAMPING = 0.2
SAMPLE = 1024
"""A long text's vector is made from at most this many words, evenly spread."""


def rank(subject: Subject) -> Ranking:
    has_context = subject.options.encoder != "static"
    weigh = functools.partial(prior.terms, words=len(subject.text.tags), has_context=has_context)

    first = first_signals(subject)
    first_terms = weigh(first)
    # False for "Parkinson" if "'s disease" always follows it.
    stands_alone = first[signals.ENCLOSED] < 1
    merits = np.where(stands_alone, first_terms.sum(0), -np.inf)
    kept = stands_alone & best(merits, max(NODES, 2 * subject.options.top))
    candidates = subject.candidates.only(kept)
    vectors, document, second = meaning(subject, candidates)
    terms = np.vstack([first_terms[:, kept], weigh(second)])
    restart = np.exp(terms.sum(0))

    edges = edge_meaning(vectors, document, subject.options.edge_point)
    graph = proximity(candidates, neighbours=NEIGHBOURS) * edges * restart
    scores = pagerank(graph, damping=DAMPING, restart=restart)
    return Ranking(candidates, scores, graph, dict(zip([*first, *second], terms, strict=True)))


def first_signals(subject: Subject) -> Signals:
    """The signals that are cheap enough to take for every candidate."""
    text, candidates, language = subject.text, subject.candidates, subject.language
    found = signals.use_signals(text, candidates, language)
    found |= signals.form_signals(text, candidates, language)
    for opening in subject.encoded:
        found |= signals.context_signals(candidates, opening)
    return found


def meaning(subject: Subject, candidates: Candidates) -> tuple[Floats, Floats, Signals]:
    """The candidates' and the document's static SIF vectors, and the signals that they give."""
    text, static, places = subject.text, subject.static, candidates.places
    assert static
    sample = np.flatnonzero(among("NPJWDGM")[text.codes])
    sample = sample[:: len(sample) // SAMPLE + 1]
    needed = np.union1d(sample, places)
    (vectors,) = static.encode([[text.words[place] for place in needed.tolist()]])
    weights = sif_weights(text.traits["rarity"][needed])

    rows, sampled = needed.searchsorted(places), needed.searchsorted(sample)
    document = weights[sampled] @ vectors[sampled]
    members = np.zeros((len(candidates), len(needed)), np.float32)
    members[np.arange(len(candidates))[:, None], rows] = weights[rows]
    related, plainness = vectors @ unit(document), vectors @ plain(static, subject.language)
    found = signals.meaning_signals(related[rows], plainness[rows], subject.language)
    return members @ vectors, document, found


@functools.lru_cache(4)
def plain(static: Encoder, language: Language) -> Floats:
    """The mean direction of the weak words, which reveals similar words that are on no list."""
    (vectors,) = static.encode([sorted(language.weak_words)])
    return unit(vectors.sum(0))
