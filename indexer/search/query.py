"""The pieces of query DSL that searches are made of."""

from collections.abc import Sequence

from indexer.cluster.analysis import CAPITALS, FOLDED, WORDS
from indexer.cluster.terms import GRADES, graded
from indexer.search import words
from indexer.search.collection import Collection
from indexer.search.model import Json, Match, Phrase
from indexer.text import characters

TIE_BREAKER = 0.5
"""The weight of a match in a second field. This beat one joined field and other match types."""
LONGEST_EXACT = 8
"""The most words in a query that is also looked for word for word."""
MERE_MATCH = 0.001
"""The weight of a title match that should find a hit but not rank it.

It finds a title whose words are all stop words to the server, though not to us.
"""
SHUFFLED: Json = {"function_score": {"random_score": {"seed": 1, "field": "_seq_no"}}}


def matching(collection: Collection, text: str) -> Json:
    """The query that decides what a text finds: BM25, and what the analyzer would have lost."""
    typed, language = words.all_words(text), collection.language
    plain = dict.fromkeys(characters.folded(word) for word in typed)
    unaccented = [word for word in plain if word not in typed and word.isascii()]
    found = [text_match(collection, " ".join([text, *unaccented]))]

    asked = [word for word in words.content_words(text, language) if not words.is_unspaced(word)]
    asked += [CAPITALS + word for word in words.stop_words_in_capitals(text, language)]
    for path, fields in collection.field_groups.items():
        if asked and (folded := collection.sub_fields(fields, FOLDED)):
            found.append(_within(path, _words_in(collection, folded, " ".join(asked))))
    if len(typed) <= LONGEST_EXACT:
        is_all_stop_words = not words.content_words(text, language)
        found += _title_matches(collection, text, 1 if is_all_stop_words else MERE_MATCH)
    return found[0] if len(found) == 1 else combined(should=found)


def _title_matches(collection: Collection, text: str, weight: float) -> list[Json]:
    """The text word for word in a title, stop words and all."""
    titles = [each for each in collection.titles if each in collection.field_groups.get("", ())]
    return [
        {"match_phrase": {field: {"query": text, **_boost(weight)}}}
        for field in collection.sub_fields(titles, WORDS)
    ]


def word_for_word(collection: Collection, text: str) -> list[Json]:
    """A phrase query on the searched fields, or nothing for one word or a long text."""
    fields = list(map(collection.weighted, collection.field_groups.get("", ())))
    if not fields or not 1 < len(words.all_words(text)) <= LONGEST_EXACT:
        return []
    return [{"multi_match": {"query": text, "fields": fields, "type": "phrase", "lenient": True}}]


def fixed_score(ids: Sequence[str], score: float) -> Json:
    return {"constant_score": {"filter": {"ids": {"values": list(ids)}}, **_boost(score)}}


def text_match(
    collection: Collection, text: str, weight: float = 1, *, also: Sequence[str] = ()
) -> Json:
    """A plain BM25 query over the searched fields and the fields in `also`."""
    own = collection.field_groups.get("", [])
    groups = {**collection.field_groups, "": own + [field for field in also if field not in own]}
    clauses = [
        _within(path, _words_in(collection, fields, text, weight))
        for path, fields in groups.items()
        if fields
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


def _words_in(collection: Collection, fields: Sequence[str], text: str, weight: float = 1) -> Json:
    # Lenient, because a source field may be one that the application left unsearchable.
    blend = {"type": "cross_fields", "tie_breaker": TIE_BREAKER, "lenient": True}
    named = list(map(collection.weighted, fields))
    return {"multi_match": {"query": text, "fields": named, **blend, **_boost(weight)}}


def _within(path: str, query: Json) -> Json:
    return {"nested": {"path": path, "score_mode": "max", "query": query}} if path else query


def _boost(weight: float) -> Json:
    return {} if weight == 1 else {"boost": round(weight, 4)}
