"""The signals that the prior takes from word vectors, static and contextual."""

import functools
import itertools
from typing import NamedTuple

import numpy as np

from indexer.core.arrays import Floats, Ints, ranks, spread, unit
from indexer.extraction.candidates import Candidates, Spans
from indexer.extraction.method import Signals
from indexer.extraction.sif import sif_weights
from indexer.models.encoders import Encoder
from indexer.models.encoders.static import LENGTH
from indexer.text.languages import Language
from indexer.text.lexicon import WordVectors
from indexer.text.tagged import Texts

SAMPLE = 1024
"""A long text's vector is made from at most this many words, evenly spread."""
OPENING_WORDS = 126


class Meaning(NamedTuple):
    documents: Floats
    signals: Signals


def static_meaning(
    texts: Texts, candidates: Candidates, static: WordVectors, language: Language
) -> Meaning:
    """Compare each candidate's words with their text, and with the weak words."""
    documents = document_vectors(texts)
    # Rounded to integers like the words' vectors, these give products that are exact.
    directions = np.empty((*documents.shape, 2), np.float32)
    directions[..., 0] = np.rint(unit(documents) * LENGTH)
    directions[..., 1] = plain_direction(static, language)
    starts, ends = candidates.spans
    places, offsets = spread(starts, ends)
    vectors, products = texts.vectors.take(places, axis=0), np.empty((len(places), 2), np.float32)
    edges = np.append(offsets, len(places))[
        candidates.documents.searchsorted(range(len(texts) + 1))
    ]
    # A document at a time, so that its vectors stay in the processor's cache.
    for own, (start, end) in zip(directions, itertools.pairwise(edges.tolist()), strict=True):
        np.matmul(vectors[start:end].astype(np.float32), own, out=products[start:end])
    related, plain = products.T / LENGTH**2
    heads = offsets if language.head_first else offsets + ends - starts - 1
    signals = {
        "least related word": np.minimum.reduceat(related, offsets),
        "plainest word": np.maximum.reduceat(plain, offsets),
        "plainness of the head": plain.take(heads),
    }
    return Meaning(documents, signals)


def phrase_vectors(texts: Texts, spans: Spans) -> Floats:
    """For each span, the SIF sum of its words' static vectors."""
    rarities, lengths = texts.traits["rarity"], spans.ends - spans.starts

    def weighted(places: Ints) -> Floats:
        vectors: Floats = texts.vectors.take(places, axis=0).astype(np.float32)
        vectors *= sif_weights(rarities[places])[:, None]
        return vectors

    sums = weighted(spans.starts)
    for step in range(1, lengths.max(initial=0)):  # All second words, then all third ones.
        longer = (lengths > step).nonzero()[0]
        sums[longer] += weighted(spans.starts.take(longer) + step)
    return sums


def document_vectors(texts: Texts) -> Floats:
    """For each document, the SIF sum of its content words' static vectors."""
    content = texts.tagged("NPJWDGM").nonzero()[0]
    counts = np.bincount(texts.documents.take(content), minlength=len(texts))
    if counts.max() >= SAMPLE:
        content = content[
            ranks(texts.documents.take(content)) % (counts // SAMPLE + 1).repeat(counts) == 0
        ]
    weights, vectors = (
        sif_weights(texts.traits["rarity"][content]),
        texts.vectors.take(content, axis=0),
    )
    edges = content.searchsorted([0, *texts.ends]).tolist()
    return np.array(
        [weights[a:b] @ vectors[a:b].astype(np.float32) for a, b in itertools.pairwise(edges)]
    )


@functools.lru_cache(16)
def plain_direction(static: WordVectors, language: Language) -> Floats:
    """The mean direction of the weak words, which reveals similar words that are on no list."""
    return np.rint(unit(static(sorted(language.weak_words)).sum(0, dtype=np.float32)) * LENGTH)


def contextual_meaning(
    texts: Texts, candidates: Candidates, encoder: Encoder
) -> tuple[Floats, Signals]:
    """Each document's vector, and signals from one pass of the encoder over its opening.

    A sentence encoder gives long vectors to the words that carry a text's meaning. Each signal is
    centred on the candidates in the opening, so a later candidate neither gains nor loses.
    """
    ends = np.clip(texts.ends, texts.starts + 1, texts.starts + OPENING_WORDS)
    summaries = encoder.summarise(
        [texts.words[a:b] for a, b in zip(texts.starts.tolist(), ends.tolist(), strict=True)]
    )
    lengths, shares, ties = np.zeros((3, len(texts.codes)), np.float32)
    for number, (start, summary) in enumerate(zip(texts.starts.tolist(), summaries, strict=True)):
        ends[number] = end = start + len(summary.lengths)
        typical = np.maximum(summary.lengths.mean(), 1e-9)
        lengths[start:end], shares[start:end] = summary.lengths / typical, summary.shares / typical
        ties[start + 1 : end] = summary.ties

    inside = candidates.ends <= ends[texts.documents[candidates.starts]]
    owners, starts = candidates.owners[inside], candidates.starts[inside]
    places, offsets = spread(starts, candidates.ends[inside])
    counts = np.bincount(owners, minlength=len(candidates))
    is_seen, documents = counts > 0, candidates.documents
    seen_in_document = np.maximum(np.bincount(documents, is_seen), 1)

    def centred(values: Floats) -> Floats:
        means = np.bincount(owners, values, len(candidates)) / np.maximum(counts, 1)
        result: Floats = (
            means - (np.bincount(documents, means) / seen_in_document)[documents]
        ) * is_seen
        return result

    return np.array([summary.vector for summary in summaries]), {
        "share of the meaning": centred(
            np.log(np.add.reduceat(shares[places], offsets).clip(0) + 0.3)
        ),
        "least share of a word": centred(np.minimum.reduceat(shares[places], offsets)),
        "shortest word vector": centred(
            np.log(np.minimum.reduceat(lengths[places], offsets) + 0.1)
        ),
        "tie to the word before": centred(ties[starts]),
        "past the opening": ~is_seen,
    }
