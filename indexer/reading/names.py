"""Choosing id, title and text fields by their names, for files and indices alike."""

import functools
import re
from collections.abc import Iterable, Mapping, Sequence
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
NAME_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# Five words in a row, or ten characters of a script that is written without spaces.
PROSE = re.compile(r"\S(?:\s+\S+){4}|[\u3040-\u30ff\u4e00-\u9fff]{10}")


def usual_fields(names: Iterable[str]) -> list[str]:
    """The fields that are read by default, in a file or an index: one title, then the texts."""
    present = {plain(name): name for name in names}
    titles = [present[name] for name in TITLE if name in present]
    return [*titles[:1], *(present[name] for name in TEXT if name in present)]


def title_field(paths: Sequence[str], titles: Sequence[str] = TITLE) -> str | None:
    """Which of the chosen dotted paths is the title, going by its last part."""
    leaves = {plain(path).rpartition(".")[2]: path for path in reversed(paths)}
    return next(
        filter(None, (name if name in paths else leaves.get(name) for name in titles)), None
    )


def looks_like_text(name: str, value: object) -> bool:
    """Whether a field holds a sentence, under a name that does not mark it as metadata."""
    is_metadata = not NEVER_TEXT.isdisjoint(map(str.lower, NAME_WORDS.findall(name)))
    return isinstance(value, str) and not is_metadata and bool(PROSE.search(value[:500]))


@functools.lru_cache(1024)
def plain(name: str) -> str:
    return name.strip().casefold()


def lookup(fields: Mapping[str, Any], name: str) -> Any:
    """The value of the field with exactly that name, or else with that name in another case."""
    if name in fields:
        return fields[name]
    return next((value for key, value in fields.items() if plain(key) == plain(name)), None)


def any_known(fields: Mapping[str, Any]) -> bool:
    return not KNOWN.isdisjoint(map(plain, fields))
