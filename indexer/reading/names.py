"""The usual names of id, title and text fields, in any letter case."""

from collections.abc import Mapping
from typing import Any

ID = ("_id", "id")
TITLE = ("title", "headline", "subject", "heading", "name")
TEXT = (
    *("abstract", "summary", "description"),
    *("text", "body", "content", "contents", "article", "full_text", "fulltext", "message"),
)
KNOWN = frozenset((*ID, *TITLE, *TEXT))

NEVER_TEXT = frozenset(
    {
        *("keyphrase", "keyphrases", "keyword", "keywords", "phrases", "terms", "topics"),
        *("tag", "tags", "label", "labels", "category", "categories"),
        *("id", "ids", "url", "path", "date", "meta", "metadata", "license", "copyright"),
        *("author", "authors", "affiliation", "address", "journal", "source", "references"),
    }
)
"""A field with one of these words in its name holds metadata, even if it looks like prose."""


def plain(name: str) -> str:
    return name.strip().casefold()


def lookup(fields: Mapping[str, Any], name: str) -> Any:
    """The value of the field with exactly that name, or else with that name in another case."""
    if name in fields:
        return fields[name]
    return next((value for key, value in fields.items() if plain(key) == plain(name)), None)


def any_known(fields: Mapping[str, Any]) -> bool:
    return not KNOWN.isdisjoint(map(plain, fields))
