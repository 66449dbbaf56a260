"""The query DSL. Which documents match is decided by the text; index terms only add to scores."""

from collections.abc import Mapping, Sequence

from indexer.index.terms import GRADES, graded
from indexer.search.collection import Collection
from indexer.search.model import Json, Match, Phrase
from indexer.search.words import keys_within

TIE_BREAKER = 0.5
"""What a word in a second field adds. This beat one joined field and the other match types."""
EXACT = 4.0
"""What a top phrase that stands whole in the query adds, relative to the boost."""


def words_in(fields: Sequence[str], text: str) -> Json:
    # Lenient, because a source field may be one that the application left unsearchable.
    blend = {"type": "cross_fields", "tie_breaker": TIE_BREAKER, "lenient": True}
    return {"multi_match": {"query": text, "fields": list(fields), **blend}}


def text_match(collection: Collection, text: str) -> Json:
    """Plain BM25 over the source fields."""
    clauses = [
        _within(path, words_in(fields, text)) for path, fields in collection.field_groups.items()
    ]
    if len(clauses) == 1:
        return clauses[0]
    return {"dis_max": {"queries": clauses, "tie_breaker": TIE_BREAKER}}


def _within(path: str, query: Json) -> Json:
    return {"nested": {"path": path, "score_mode": "max", "query": query}} if path else query


def boosts(collection: Collection, text: str, boost: float) -> list[Json]:
    """The query's words among the keyphrases, and its runs of words as whole keyphrases."""
    clauses = [phrase_match(collection, text, boost)]
    if keys := keys_within(text, collection):
        for grade in range(GRADES, 0, -1):
            terms = {collection.field("graded"): [graded(key, grade) for key in keys]}
            clauses.append({"terms": {**terms, "boost": _short(boost * EXACT * grade / GRADES)}})
    return clauses


def phrase_match(collection: Collection, text: str, weight: float) -> Json:
    return {"match": {collection.field("phrase"): {"query": text, "boost": _short(weight)}}}


def expansion(collection: Collection, weights: Mapping[str, float]) -> list[Json]:
    return [phrase_match(collection, word, weight) for word, weight in weights.items()]


def sharing(collection: Collection, keyphrases: Sequence[Phrase], *, but: Json) -> Json:
    """Documents with any of these keys. Rare keys and well-ranked ones count most."""
    key = collection.field("key")
    shared = [{"term": {key: {"value": each.key, "boost": each.score}}} for each in keyphrases]
    if not shared:
        return {"match_none": {}}
    return {"bool": {"should": shared, "minimum_should_match": 1, "must_not": but}}


def having(collection: Collection, keys: Sequence[str], match: Match) -> list[Json]:
    key = collection.field("key")
    if keys and match == "any":
        return [{"terms": {key: list(keys)}}]
    return [{"term": {key: each}} for each in keys]


def combined(**clauses: list[Json]) -> Json:
    return {"bool": {occur: queries for occur, queries in clauses.items() if queries}}


def _short(weight: float) -> float:
    return round(weight, 4)
