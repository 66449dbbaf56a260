"""Ranking by the cosines between a query and the vectors that the contextual encoder has stored."""

import base64
import functools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from indexer.cluster.terms import terms_in
from indexer.search.collection import Collection
from indexer.search.model import Json
from indexer.text.languages import LANGUAGES

if TYPE_CHECKING:
    from indexer.models.encoders import Encoder

FEEDBACK_DOCUMENTS = 5
CENTRING = 0.5
"""This much of what all the hits have in common is taken out, as it tells none of them apart."""


def has_vectors(collection: Collection) -> bool:
    options = collection.settings.options
    return (options.encoder, options.method) == ("contextual", "default")


def source(collection: Collection) -> list[str]:
    """The `_source` filter that `gains` needs."""
    return [collection.field("vector"), collection.field("language")]


def encoder_of(collection: Collection) -> Encoder:
    """The encoder of the collection's main language, which is fetched and loaded once."""
    return _loaded(_model(collection, collection.language.code))


def gains(collection: Collection, text: str, hits: Sequence[Json], weight: float) -> list[float]:
    """What each of the best hits gains, as a share of the best score. The least gain is 0.

    The query's vector first moves towards those of the best few hits, as in Rocchio's feedback. A
    hit without a vector from the query's model gets the others' median.
    """
    import numpy as np

    from indexer.core.arrays import unit
    from indexer.text.tokens import split

    [summary] = encoder_of(collection).summarise([split(text, collection.language) or ["."]])
    # While an index changes models, some vectors have another length.
    packed = {n: each for n, each in _stored(collection, hits) if len(each) == len(summary.vector)}
    if not packed:
        return [0.0] * len(hits)
    rows = np.frombuffer(b"".join(packed.values()), np.int8).reshape(len(packed), -1)
    documents = unit(rows.astype(np.float32))  # Shaped (hit, dimension).
    shared = CENTRING * documents.mean(0)
    documents, query = unit(documents - shared), unit(summary.vector - shared)

    scores = np.array([hits[number]["_score"] for number in packed]) / hits[0]["_score"]
    scores += weight * (documents @ query)
    best = np.argsort(-scores, kind="stable")[:FEEDBACK_DOCUMENTS]
    query = unit(query + np.average(documents[best], axis=0, weights=np.exp(scores[best])))

    cosines = np.full(len(hits), np.median(known := documents @ query))
    cosines[list(packed)] = known
    found: list[float] = (weight * (cosines - cosines.min())).tolist()
    return found


def _stored(collection: Collection, hits: Sequence[Json]) -> Iterator[tuple[int, bytes]]:
    own = _model(collection, collection.language.code)
    for number, hit in enumerate(hits):
        terms = terms_in(hit.get("_source", {}), collection.settings.target) or {}
        if terms.get("vector") and _model(collection, terms["language"]) == own:
            yield number, base64.b64decode(terms["vector"])


def _model(collection: Collection, language: str) -> str:
    return collection.settings.options.model or LANGUAGES.get(language, collection.language).model


@functools.lru_cache(4)
def _loaded(model: str) -> Encoder:
    from indexer.models.encoders import load_encoder

    return load_encoder("contextual", model, "cpu")
