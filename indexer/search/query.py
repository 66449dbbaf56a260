"""The pieces of query DSL that searches are made of."""

from collections.abc import Sequence

from indexer.cluster.terms import GRADES, graded
from indexer.search.collection import Collection
from indexer.search.model import Json, Match, Phrase

TIE_BREAKER = 0.5
"""The weight of a match in a second field. This beat one joined field and other match types."""
SHUFFLED: Json = {"function_score": {"random_score": {"seed": 1, "field": "_seq_no"}}}


def words_in(fields: Sequence[str], text: str, weight: float = 1) -> Json:
    # Lenient, because a source field may be one that the application left unsearchable.
    blend = {"type": "cross_fields", "tie_breaker": TIE_BREAKER, "lenient": True}
    return {"multi_match": {"query": text, "fields": list(fields), **blend, **_boost(weight)}}


def text_match(
    collection: Collection, text: str, weight: float = 1, *, also: Sequence[str] = ()
) -> Json:
    """A plain BM25 query over the source fields and the fields in `also`."""
    own = collection.field_groups.get("", [])
    groups = {**collection.field_groups, "": own + [field for field in also if field not in own]}
    clauses = [
        _within(path, words_in(fields, text, weight)) for path, fields in groups.items() if fields
    ]
    if len(clauses) == 1:
        return clauses[0]
    return {"dis_max": {"queries": clauses, "tie_breaker": TIE_BREAKER}}


def phrase_match(
    collection: Collection, text: str, weight: float = 1, *, in_order: bool = False
) -> Json:
    kind = "match_phrase" if in_order else "match"
    return {kind: {collection.field("phrase"): {"query": text, **_boost(weight)}}}


def key_matches(collection: Collection, keys: Sequence[str], weight: float) -> list[Json]:
    """Whole keyphrases, each weighted by its score in the document."""
    return [
        {
            "match": {
                collection.field("graded"): {
                    "query": " ".join(graded(key, grade) for key in keys),
                    **_boost(weight * grade / GRADES),
                }
            }
        }
        for grade in range(GRADES, 0, -1)
    ]


def sharing(collection: Collection, keyphrases: Sequence[Phrase], *, but: Json) -> Json:
    """Documents with any of these keys. Rare keys and well-ranked ones count most."""
    key = collection.field("key")
    shared = [{"term": {key: {"value": each.key, **_boost(each.score)}}} for each in keyphrases]
    if not shared:
        return {"match_none": {}}
    return {"bool": {"should": shared, "minimum_should_match": 1, "must_not": but}}


def having(filters: Sequence[tuple[str, str]], match: Match) -> list[Json]:
    """Clauses for all, or any, of some pairs of a field and a value."""
    terms = [{"term": {field: value}} for field, value in filters]
    return (
        [{"bool": {"should": terms, "minimum_should_match": 1}}]
        if terms and match == "any"
        else terms
    )


def combined(**clauses: list[Json]) -> Json:
    return {"bool": {occur: queries for occur, queries in clauses.items() if queries}}


def _within(path: str, query: Json) -> Json:
    return {"nested": {"path": path, "score_mode": "max", "query": query}} if path else query


def _boost(weight: float) -> Json:
    return {} if weight == 1 else {"boost": round(weight, 4)}
