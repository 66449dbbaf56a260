"""A document's text, read from its source fields, and the hash that ties its terms to that text."""

import functools
import hashlib
import json
from collections.abc import Iterator, Mapping
from typing import Any

from indexer.cluster.settings import IndexSettings
from indexer.cluster.terms import terms_in
from indexer.core.documents import Document

DocumentSource = Mapping[str, Any]

TEXT_TYPES = ("text", "match_only_text", "search_as_you_type")
STRING_TYPES = (*TEXT_TYPES, "semantic_text", "keyword", "wildcard")
# A blank line, so that no phrase runs from one value into the next.
SEPARATOR = "\n\n"


def document(source: DocumentSource, settings: IndexSettings) -> Document:
    return Document(
        text=SEPARATOR.join(text for path in settings.body for text in strings(source, path)),
        title=SEPARATOR.join(strings(source, settings.title)) if settings.title else "",
    )


def fingerprint(source: DocumentSource, settings: IndexSettings, *, reason: object = None) -> str:
    """The stored `hash` of up-to-date terms: the settings' digest, then the text's.

    If there is a `reason` why the document has no terms, a rescan will try it again.
    """
    text = json.dumps(document(source, settings)).encode()
    scan = f"/{settings.scan}" if reason else ""
    return settings.digest + hashlib.sha256(text).hexdigest()[:16] + scan


def up_to_date(source: DocumentSource, settings: IndexSettings) -> bool:
    return fits(terms_in(source, settings.target), source, settings)


def fits(terms: object, source: DocumentSource, settings: IndexSettings) -> bool:
    """Whether `terms` is what the target field of this document should hold."""
    if not settings.enabled:
        return terms is None
    if not isinstance(terms, dict):
        return False
    reason = terms.get("failed") or terms.get("skipped")
    return terms.get("hash") == fingerprint(source, settings, reason=reason)


def strings(value: object, path: str) -> Iterator[str]:
    return (each for each in values(value, path) if isinstance(each, str) and each)


def values(value: object, path: str) -> Iterator[object]:
    """The values at a dotted path, through arrays and through keys that hold dots themselves."""
    if isinstance(value, list):
        for item in value:
            yield from values(item, path)
    elif isinstance(value, dict):
        for key, rest in _splits(path):
            if key in value:
                yield from values(value[key], rest)
    elif value is not None and not path:
        yield value


@functools.lru_cache(maxsize=1024)
def _splits(path: str) -> list[tuple[str, str]]:
    """Each way to read a path as one key and a rest."""
    parts = path.split(".") if path else []
    return [(".".join(parts[:n]), ".".join(parts[n:])) for n in range(1, len(parts) + 1)]
