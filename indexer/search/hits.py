"""Turning the server's hits into what a reader sees."""

import re
from collections.abc import Iterator
from typing import Any

from indexer.cluster import texts
from indexer.core.documents import MAX_CHARACTERS
from indexer.search.collection import Collection
from indexer.search.marking import Marker, shortened
from indexer.search.model import Highlight, Hit, Json, Page, Phrase
from indexer.text.markup import visible

TITLE, OPENING = 300, 70
"""The most characters in a title, and in the opening words that stand in for a missing one."""
PAGE = 200_000
"""The most characters that a document's page shows."""
PARAGRAPH_BREAK = re.compile(r"\n\s*\n|\f")
WEB_ADDRESS = re.compile(r"https?://[^\s/]\S*", re.IGNORECASE)
"""Any other link could run a script."""
HALF_CHARACTER = re.compile("[\ud800-\udfff]")
"""Left where a program has cut a text in the middle of an emoji. UTF-8 cannot carry it."""


def fetch(collection: Collection, body: Json) -> list[Json]:
    """The hits of a search, with the fields that are served and no others."""
    own = [*collection.filter_fields, *filter(None, [collection.own.link])]
    source = [*collection.searched, *own, *collection.phrase_source]
    answer = collection.search({**body, "_source": source, "track_total_hits": False})
    return list(answer["hits"]["hits"])


def hit(collection: Collection, found: Json, marker: Marker) -> Hit:
    source, bodies = found.get("_source", {}), _bodies(collection, found)
    titles = (" ".join(_strings(source, field)) for field in collection.titles)
    title = shortened(" ".join(next(filter(str.strip, titles), "")[: 4 * TITLE].split()), TITLE)
    if not title and bodies:
        title = shortened(" ".join(bodies[0][: 20 * OPENING].split()), OPENING)
    snippets = map(marker.snippet, bodies)
    snippet = max(snippets, key=lambda parts: (len(parts), sum(map(len, parts))), default=[""])
    link = next(_strings(source, collection.own.link), "") if collection.own.link else ""
    return Hit(
        id=found["_id"],
        score=found["_score"],
        title=title,
        snippet="".join(snippet),
        highlight=Highlight(marker.parts(title), snippet),
        keyphrases=[Phrase(*each) for each in collection.keyphrases(found)],
        topics=collection.topics(found),
        link=link.strip() if WEB_ADDRESS.fullmatch(link.strip()) else None,
        fields={
            name: values for name in collection.filter_fields if (values := _values(source, name))
        },
    )


def page(collection: Collection, found: Json, marker: Marker, similar: list[Hit]) -> Page:
    text = texts.SEPARATOR.join(_bodies(collection, found))
    paragraphs = filter(None, map(str.strip, PARAGRAPH_BREAK.split(shortened(text, PAGE))))
    marked = list(map(marker.parts, paragraphs))
    return Page(hit(collection, found, marker), marked, len(text) > PAGE, similar)


def _bodies(collection: Collection, found: Json) -> list[str]:
    """The visible text of each value in the searched fields, other than the title."""
    source = found.get("_source", {})
    fields = (each for each in collection.searched if each not in collection.titles)
    raw = (text[:MAX_CHARACTERS] for each in fields for text in _strings(source, each))
    return list(filter(None, (visible(each).strip() for each in raw)))


def _strings(source: Any, name: str) -> Iterator[str]:
    return map(_well_formed, texts.strings(source, name))


def _values(source: Any, name: str) -> list[str]:
    found = texts.values(source, name)
    return [
        str(each).lower() if isinstance(each, bool) else _well_formed(str(each)) for each in found
    ]


def _well_formed(text: str) -> str:
    return text if text.isascii() else HALF_CHARACTER.sub("\ufffd", text)
