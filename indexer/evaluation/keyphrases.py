"""Precision, recall and F1 against labelled keyphrases, as the literature computes them.

Phrases match if their lower-case stems do. Duplicates count once, labelled phrases that the text
lacks still count, and totals are summed over all documents (micro averages).
"""

import functools
import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from indexer.core.arrays import Floats
from indexer.core.documents import Document
from indexer.extraction.extractor import Extractor
from indexer.reading.labels import Labelled
from indexer.text.detection import main_language
from indexer.text.stems import stemmed

CUTOFFS = (5, 10, 15)
RESAMPLES = 1000


class Score(NamedTuple):
    """Scores in percent. `low` and `high` are a 95% bootstrap interval of F1 over documents."""

    precision: float
    recall: float
    f1: float
    low: float
    high: float


class Result(NamedTuple):
    file: str
    method: str
    encoder: str
    documents: int
    documents_per_second: float
    scores: dict[int, Score]


def evaluate(extractor: Extractor, file: str, labelled: Sequence[Labelled]) -> Result:
    options, documents = extractor.options, [each.document for each in labelled]
    language = main_language(documents) if options.language == "auto" else options.language
    extractor.stages.pipeline(language).extract([Document("Keyphrases")], None)  # Loads its models.
    started = time.perf_counter()
    extracted = list(extractor.extract_many(documents))
    speed = round(len(labelled) / (time.perf_counter() - started), 1)
    predicted = [[keyphrase.phrase for keyphrase in found] for found in extracted]
    scores = {cutoff: score(labelled, predicted, cutoff, language) for cutoff in CUTOFFS}
    return Result(file, options.method, options.encoder, len(labelled), speed, scores)


def score(
    labelled: Sequence[Labelled], predicted: Sequence[list[str]], cutoff: int, language: str = "en"
) -> Score:
    rows, stem = [], functools.partial(stemmed, language=language)
    for each, phrases in zip(labelled, predicted, strict=True):
        gold = set(map(stem, each.keyphrases))
        top = list(dict.fromkeys(map(stem, phrases)))[:cutoff]
        rows.append((len(gold.intersection(top)), len(top), len(gold)))
    counts = np.array(rows)
    random = np.random.default_rng(0)
    samples = [random.choice(counts, len(counts)).sum(0) for _ in range(RESAMPLES)]
    low, high = np.percentile(f1(np.array(samples).T), [2.5, 97.5])
    hits, returned, wanted = totals = counts.sum(0)
    values = (100 * hits / max(returned, 1), 100 * hits / wanted, f1(totals), low, high)
    return Score(*(round(float(value), 2) for value in values))


def f1(totals: Floats) -> Floats:
    hits, returned, wanted = totals
    percent: Floats = 200 * hits / (returned + wanted)
    return percent
