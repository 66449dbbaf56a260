"""The midpoint graph of Kimura et al., steered by a prior.

Plain graph rank favours frequent, generic words. So the walk restarts at the prior, as in Key2Vec,
and an edge weighs co-occurrence × the midpoint's cosine to the text × the prior at its far end.
"""

import functools
from collections.abc import Iterator

import numpy as np

from indexer.core.arrays import Floats, Ints, ranks
from indexer.core.options import EdgePoint, Options
from indexer.extraction.candidates import Candidates, Spans
from indexer.extraction.default import prior, signals
from indexer.extraction.default.candidates import index_terms
from indexer.extraction.default.meaning import contextual_meaning, phrase_vectors, static_meaning
from indexer.extraction.graph import edge_meaning, pagerank, proximity
from indexer.extraction.method import Batch, Edge, Ranking, Signals
from indexer.extraction.phrase_lists import PhraseLists
from indexer.text.languages import Language
from indexer.text.tagged import Texts

FINALISTS = 40
"""How many of a document's candidates get the signals that need vectors."""
NODES = 24
"""How many of those enter its graph. The rest keep their prior as their score."""
NEIGHBOURS = 8
DAMPING, STEPS = 0.2, 3


def rank(batch: Batch) -> Ranking:
    texts, options = batch.texts, batch.options
    assert batch.static
    first, vectors = first_signals(batch)
    first_terms = weigh(batch, first, batch.candidates)
    merits = merits_of(first, first_terms)
    kept = np.isfinite(merits) & batch.candidates.best(merits, max(FINALISTS, 2 * options.top))
    candidates = batch.candidates.only(kept)

    meaning = static_meaning(texts, candidates, batch.static, batch.language)
    second_terms = weigh(batch, meaning.signals, candidates)
    scores = np.exp(merits[kept] + second_terms.sum(0))

    nodes = graph_nodes(candidates, scores, len(texts))
    restart = np.append(scores, np.float32(0))[nodes]
    graphs = edge_weights(texts, candidates, nodes, meaning.documents, options.edge_point)
    graphs *= restart[:, None, :]
    scores[nodes[nodes >= 0]] = pagerank(graphs, damping=DAMPING, restart=restart, steps=STEPS)[
        nodes >= 0
    ]

    def terms() -> Signals:
        rows = [*first_terms[:, kept], *second_terms]
        return dict(zip([*first, *meaning.signals], rows, strict=True))

    return Ranking(candidates, scores, terms, functools.partial(edges, graphs, nodes), vectors)


def first_signals(batch: Batch) -> tuple[Signals, Floats | None]:
    """The signals that every candidate gets, and the documents' contextual vectors if any."""
    texts, candidates, language = batch.texts, batch.candidates, batch.language
    found = signals.use_signals(texts, candidates, language)
    found |= signals.form_signals(texts, candidates, language)
    if not batch.encoder:
        return found, None
    vectors, in_context = contextual_meaning(texts, candidates, batch.encoder)
    return found | in_context, vectors


def weigh(batch: Batch, found: Signals, candidates: Candidates) -> Floats:
    longness = prior.longness(batch.texts.ends - batch.texts.starts).take(candidates.documents)
    return prior.terms(
        found, longness, family=batch.language.family, has_context=bool(batch.encoder)
    )


def merits_of(first: Signals, terms: Floats) -> Floats:
    """The logarithm of the prior. It rules out "Parkinson" if "'s disease" always follows that."""
    return np.where(first[signals.ENCLOSED] < 1, terms.sum(0), -np.inf)


def likeliest(texts: Texts, language: Language, count: int) -> Spans:
    """Where each text has its best candidates, by the part of the prior that needs no vectors."""
    options = Options()
    candidates = index_terms(texts, language, PhraseLists(options), count)
    batch = Batch(texts, candidates, None, None, language, options)
    first, _ = first_signals(batch)
    is_best = candidates.best(merits_of(first, weigh(batch, first, candidates)), count)
    return Spans(candidates.starts, candidates.ends).only(is_best[candidates.owners])


def graph_nodes(candidates: Candidates, scores: Floats, documents: int) -> Ints:
    """Each document's best candidates, shaped (document, node) and padded with -1."""
    chosen = candidates.best(scores, NODES).nonzero()[0]
    owners = candidates.documents[chosen]
    nodes = np.full((documents, NODES), -1)
    nodes[owners, ranks(owners)] = chosen
    return nodes


def edge_weights(
    texts: Texts, candidates: Candidates, nodes: Ints, documents: Floats, point: EdgePoint
) -> Floats:
    """Co-occurrence × meaning, shaped (document, node, node)."""
    node_of = np.full(len(candidates) + 1, -1)
    node_of[nodes] = np.arange(NODES)
    in_graph = (node_of.take(candidates.owners) >= 0).nonzero()[0]
    owners, spans = (
        candidates.owners.take(in_graph),
        Spans(candidates.starts, candidates.ends).only(in_graph),
    )
    weights = proximity(
        spans,
        candidates.documents.take(owners),
        node_of.take(owners),
        shape=(len(nodes), NODES),
        neighbours=NEIGHBOURS,
    )
    if len(candidates):  # Padding has no edges, so any vector will do for it.
        vectors = phrase_vectors(texts, candidates.spans.only(nodes.ravel()))
        weights *= edge_meaning(vectors.reshape(*nodes.shape, -1), documents, point)
    return weights


def edges(graphs: Floats, nodes: Ints) -> Iterator[Edge]:
    for document, source, target in np.argwhere(graphs > 0):
        yield nodes[document, source], nodes[document, target], graphs[document, source, target]
