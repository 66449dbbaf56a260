"""The layout of the one object field that holds a document's index terms.

`phrase`, `key` and `score` are parallel lists, best first. `graded` repeats each key behind its
score's grade, so that a plain `match` query can weight an exact match. `rank_features` would do
that too, but it breaks queries on `field.*` and keeps old keys through a partial update. Only
text and keywords are searchable, so no query text is an error on any of these fields.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import mappings
from indexer.core.documents import Keyphrase

GRADES = 4
"""Scores fall into this many equal bands, from 1 (the weakest) up."""


def terms_mapping(language: str) -> dict[str, Any]:
    from indexer.text.languages import LANGUAGES

    mapping = mappings.load("index_terms")
    mapping["properties"]["phrase"]["analyzer"] = LANGUAGES[language].analyzer
    return mapping


def terms_value(
    keyphrases: Sequence[Keyphrase],
    *,
    hash: str,
    skipped: str | None = None,
    failed: str | None = None,
) -> dict[str, Any]:
    """Every key is always present, so that a partial update replaces the old value whole."""
    return {
        "phrase": [each.phrase for each in keyphrases],
        "key": [each.key for each in keyphrases],
        "score": [round(each.score, 3) for each in keyphrases],
        "graded": [graded(each.key, math.ceil(each.score * GRADES)) for each in keyphrases],
        "hash": hash,
        "skipped": skipped,
        "failed": failed,
    }


def stored_keyphrases(value: object) -> list[Keyphrase]:
    """Read back what `terms_value` wrote. Anything else counts as no phrases."""
    if not isinstance(value, Mapping):
        return []
    try:
        rows = zip(value["phrase"], value["key"], value["score"], strict=True)
        return [Keyphrase(str(phrase), str(key), float(score)) for phrase, key, score in rows]
    except (KeyError, TypeError, ValueError):
        return []


def graded(key: str, grade: int) -> str:
    """One token, as queries on this field are split at spaces."""
    return f"{grade}:{key.replace(' ', '_')}"
