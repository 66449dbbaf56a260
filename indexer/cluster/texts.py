"""A document's text, read from its source fields, and which fields are worth reading."""

import functools
import hashlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from indexer.cluster.catalog import Index
from indexer.cluster.settings import TITLE_NAMES, IndexSettings
from indexer.core.documents import Document

DocumentSource = Mapping[str, Any]

TEXT_TYPES = ("text", "match_only_text", "semantic_text", "search_as_you_type")
STRING_TYPES = (*TEXT_TYPES, "keyword", "wildcard")
# A blank line, so that no phrase runs from one value into the next.
SEPARATOR = "\n\n"
UNSPACED_WORDS = re.compile(r"[\u3040-\u9fff]{10}")
ENOUGH_VALUES = 20
"""A field is judged by its sample only if the sample has this many values."""


def document(source: DocumentSource, settings: IndexSettings) -> Document:
    return Document(
        text=SEPARATOR.join(text for path in settings.body for text in strings(source, path)),
        title=SEPARATOR.join(strings(source, settings.title)) if settings.title else "",
    )


def fingerprint(source: DocumentSource, settings: IndexSettings, *, failed: object = None) -> str:
    """The stored `hash` of up-to-date terms: the settings' digest, then the text's."""
    text = json.dumps(document(source, settings)).encode()
    scan = f"/{settings.scan}" if failed else ""  # So that a rescan tries it again.
    return settings.digest + hashlib.sha256(text).hexdigest()[:16] + scan


def up_to_date(source: DocumentSource, settings: IndexSettings) -> bool:
    return fits(source.get(settings.target), source, settings)


def fits(terms: object, source: DocumentSource, settings: IndexSettings) -> bool:
    """Whether `terms` is what the target field of this document should hold."""
    if not settings.enabled:
        return terms is None
    if not isinstance(terms, dict):
        return False
    return terms.get("hash") == fingerprint(source, settings, failed=terms.get("failed"))


def strings(value: object, path: str) -> Iterator[str]:
    """The strings at a dotted path, through arrays and through keys that hold dots themselves."""
    if isinstance(value, list):
        for item in value:
            yield from strings(item, path)
    elif isinstance(value, dict):
        for key, rest in _splits(path):
            if key in value:
                yield from strings(value[key], rest)
    elif isinstance(value, str) and value and not path:
        yield value


@functools.lru_cache(maxsize=1024)
def _splits(path: str) -> list[tuple[str, str]]:
    """Each way to read a path as one key and a rest."""
    parts = path.split(".") if path else []
    return [(".".join(parts[:n]), ".".join(parts[n:])) for n in range(1, len(parts) + 1)]


def prose_fields(indices: Sequence[Index], sample: Sequence[DocumentSource]) -> list[str]:
    """The mapped text fields, less those that the sample shows to hold names, tags or addresses."""
    mapped = {path: field for index in indices for path, field in index.fields.items()}
    copies = {copy for field in mapped.values() for copy in field.get("copy_to", ())}
    # Terms may lie under an earlier target's name too.
    ours = tuple(f"{name}." for name in mapped if any(i.holds_terms(name) for i in indices))
    values = {
        path: [text for source in sample for text in strings(source, path)]
        for path, field in mapped.items()
        if field.get("type") in TEXT_TYPES and not path.startswith(ours)
    }
    stored = [path for path in values if values[path] or path not in copies]
    return [path for path in stored if _may_be_prose(path, values[path])] or stored


def _may_be_prose(path: str, values: Sequence[str]) -> bool:
    if len(values) < ENOUGH_VALUES or path.rpartition(".")[2].lower() in TITLE_NAMES:
        return True
    return any(len(text.split(maxsplit=4)) > 4 or UNSPACED_WORDS.search(text) for text in values)
