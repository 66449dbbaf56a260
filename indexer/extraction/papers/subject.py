"""The papers' methods rank one document at a time, as their equations are written."""

import functools
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from indexer.core.arrays import Floats
from indexer.core.options import Options
from indexer.extraction.candidates import Candidates
from indexer.extraction.method import Batch, Edge, Ranking, Signals
from indexer.models.encoders import Encoder
from indexer.text.languages import Language
from indexer.text.tagged import Texts

PASSAGE = 200


@dataclass(frozen=True, slots=True)
class Subject:
    """One document with at least one candidate."""

    text: Texts
    candidates: Candidates
    encoded: Iterator[Floats]
    """The chosen encoder's vectors, with a matrix for each of the text's `passages`."""
    language: Language
    options: Options


@dataclass(frozen=True, slots=True)
class Scored:
    scores: Floats
    graph: Floats | None = None
    """The weight of the edge from each candidate to each other."""
    signals: Signals = field(default_factory=dict)


def one_at_a_time(score: Callable[[Subject], Scored]) -> Callable[[Batch], Ranking]:
    def rank(batch: Batch) -> Ranking:
        results = list(map(score, subjects(batch)))

        def signals() -> Signals:
            names = results[0].signals if results else ()
            return {
                name: np.concatenate([each.signals[name] for each in results]) for name in names
            }

        scores = np.concatenate([np.empty(0), *(each.scores for each in results)])
        return Ranking(batch.candidates, scores, signals, functools.partial(edges, results))

    return rank


def subjects(batch: Batch) -> Iterator[Subject]:
    """Score each subject before taking the next: they read one stream, so that a GPU can batch."""
    numbers = np.unique(batch.candidates.documents).tolist()
    texts = [batch.texts.only(number) for number in numbers]
    cuts = [list(passages(text)) for text in texts]
    parts = ((text, part) for text, own in zip(texts, cuts, strict=True) for part in own)
    stream: Iterator[Floats]
    if batch.encoder:
        shared = centre(batch.encoder, batch.language)
        stream = (
            each - shared for each in batch.encoder.encode(text.words[part] for text, part in parts)
        )
    else:
        static = batch.static
        stream = (static.vectors(text.words[part]) for text, part in parts if static)
    for number, text, own in zip(numbers, texts, cuts, strict=True):
        candidates = batch.candidates.of_document(batch.texts, number)
        yield Subject(
            text, candidates, itertools.islice(stream, len(own)), batch.language, batch.options
        )


def passages(text: Texts) -> Iterator[slice]:
    """Cut a document into runs of whole sentences that suit one pass of an encoder."""
    start, length = 0, int(text.ends[0])
    while start < length:
        end = min(start + PASSAGE, length)
        if end < length:
            end = text.tags.rfind(".", start + PASSAGE // 2, end) + 1 or end
        yield slice(start, end)
        start = end


@functools.lru_cache(16)
def centre(encoder: Encoder, language: Language) -> Floats:
    """The component that an encoder's vectors share, which inflates every cosine."""
    (vectors,) = encoder.encode([sorted(language.generic_words)])
    mean: Floats = vectors.mean(0)
    return mean


def edges(results: list[Scored]) -> Iterator[Edge]:
    offset = 0
    for each in results:
        if each.graph is not None:
            yield from (
                (offset + a, offset + b, each.graph[a, b])
                for a, b in np.argwhere(each.graph > 0).tolist()
            )
        offset += len(each.scores)
