"""The layout of the one object field that holds a document's index terms.

`phrase`, `key` and `score` are parallel lists, best first. `topic` has the labels of the
document's topics, and `within` adds their broader concepts. `vector` is the contextual encoder's
vector for the document, as signed bytes in Base64. `graded` repeats each key after its
score's grade, so that a plain `match` query can weight an exact match. `rank_features` would do
that too, but it breaks queries on `field.*` and keeps old keys through a partial update. Only
text and keywords are searchable, so no query text is an error on any of these fields.
"""

import base64
import math
from collections.abc import Mapping, Sequence
from typing import Any

import mappings
from indexer.core.documents import Keyphrase

GRADES = 4
"""Scores fall into this many equal bands, from 1 (the weakest) up."""


SHARD_FIELD, SEQ_NO_FIELD = "_source_shard", "_source_seq_no"
"""In a copy, where each document came from. Queries on `*` skip names that start with "_"."""
KEYS = frozenset((*mappings.load("index_terms")["properties"], "shard", "seq_no"))


def terms_properties(target: str, language: str, *, in_copy: bool) -> dict[str, Any]:
    """The mapping's `properties` that add the terms under the dotted path `target`."""
    mapping = terms_mapping(language)
    numbers = {"shard": SHARD_FIELD, "seq_no": SEQ_NO_FIELD} if in_copy else {}
    # A number among the terms would make `index_terms.*` queries fail on text. So these are only
    # passed on to numeric fields, which are indexed but are not part of `_source`.
    for key, field in numbers.items():
        mapping["properties"][key] = {
            "type": "keyword",
            "ignore_above": 0,
            "doc_values": False,
            "copy_to": [field],
        }
    for name in reversed(target.split(".")):
        mapping = {"properties": {name: mapping}}
    return {**mapping["properties"], **{field: {"type": "long"} for field in numbers.values()}}


def terms_mapping(language: str) -> dict[str, Any]:
    from indexer.text.languages import LANGUAGES

    mapping = mappings.load("index_terms")
    mapping["properties"]["phrase"]["analyzer"] = LANGUAGES[language].analyzer
    return mapping


def terms_value(
    keyphrases: Sequence[Keyphrase],
    *,
    hash: str,
    lists: str = "",
    language: str | None = None,
    vector: bytes | None = None,
    skipped: str | None = None,
    failed: str | None = None,
) -> dict[str, Any]:
    """Every key is always present, so that a partial update replaces the old value whole."""
    return {
        "phrase": [each.phrase for each in keyphrases],
        "key": [each.key for each in keyphrases],
        "score": [round(each.score, 3) for each in keyphrases],
        "graded": [graded(each.key, math.ceil(each.score * GRADES)) for each in keyphrases],
        "topic": [],
        "within": [],
        "language": language,
        "vector": vector and base64.b64encode(vector).decode(),
        "lists": lists,
        "hash": hash,
        "skipped": skipped,
        "failed": failed,
    }


def terms_in(source: Mapping[str, Any], target: str) -> Any:
    """The value of the target field in a document's source, or None."""
    value: Any = source
    for key in path_to_terms(source, target):
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def with_terms(source: Mapping[str, Any], target: str, terms: object) -> dict[str, Any]:
    """A copy of `source` with `terms` in the target field. None removes that field."""
    key, *rest = path_to_terms(source, target)
    value = with_terms(source.get(key, {}), ".".join(rest), terms) or None if rest else terms
    if value is None:
        return {name: kept for name, kept in source.items() if name != key}
    return {**source, key: value}


def path_to_terms(source: Mapping[str, Any], target: str) -> list[str]:
    """The keys that lead to a dotted target. Beside an array or a null, it is one dotted key."""
    parent, _, rest = target.partition(".")
    if not rest or target in source or not isinstance(inner := source.get(parent, {}), Mapping):
        return [target]
    return [parent, *path_to_terms(inner, rest)]


def same_terms(first: Mapping[str, Any], second: Mapping[str, Any]) -> bool:
    """Whether a search or a reader could tell no difference, so that a write would be wasted."""
    compared = ("phrase", "key", "topic", "within", "language", "hash", "skipped", "failed")
    if any((first.get(key) or None) != (second.get(key) or None) for key in compared):
        return False
    return stored_keyphrases(first) == stored_keyphrases(second)


def is_foreign(value: object) -> bool:
    """Whether a value, or a mapping's `properties`, in the target field is the application's."""
    return bool(value) and not (isinstance(value, Mapping) and value.keys() <= KEYS)


def stored_keyphrases(value: object) -> list[Keyphrase]:
    """Read back what `terms_value` wrote. Anything else counts as no phrases."""
    if not isinstance(value, Mapping):
        return []
    try:
        rows = zip(value["phrase"], value["key"], value["score"], strict=True)
        return [Keyphrase(str(phrase), str(key), _number(score)) for phrase, key, score in rows]
    except KeyError, TypeError, ValueError:
        return []


def _number(score: Any) -> float:
    """`parse_exactly` leaves a decimal as `RawJSON`, which holds its text."""
    return float(getattr(score, "encoded_json", score))


def graded(key: str, grade: int) -> str:
    """One token, as queries on this field are split at spaces."""
    return f"{grade}:{key.replace(' ', '_')}"
