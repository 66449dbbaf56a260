"""Choosing the fields of a record that hold its title and its text."""

import functools
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from indexer.core.documents import MAX_CHARACTERS, Document
from indexer.core.errors import IndexerError
from indexer.reading import names
from indexer.reading.records import BadRecord, OnError, Record, refuse

MAX_TEXTLESS = 100
"""Stop if this many records pass without a text field, instead of reporting each."""

# Most records of a file have the same fields.
_usual_fields = functools.lru_cache(64)(names.usual_fields)
_title_field = functools.lru_cache(64)(names.title_field)


def documents(
    records: Iterable[Record], fields: Sequence[str] | None = None, *, on_error: OnError = refuse
) -> Iterator[tuple[Record, Document]]:
    """Each record with its document. `fields` are dotted paths that replace the automatic choice.

    A record with none of the fields, or with too much text, goes to `on_error`.
    """
    seen: set[str] = set()
    for number, record in enumerate(records):
        if number == MAX_TEXTLESS and not seen:
            raise IndexerError(
                f"None of the first {MAX_TEXTLESS} records has a text field: check --fields."
            )
        chosen = fields or _usual_fields(tuple(record.fields))
        if not fields and not any(names.plain(name) in names.TEXT for name in chosen):
            guessed = [
                name
                for name, value in record.fields.items()
                if name not in chosen and names.looks_like_text(name, value)
            ]
            for name in (name for name in guessed if name not in seen):
                print(f"Taking {name[:80]!r} as text. --fields chooses otherwise.", file=sys.stderr)
            chosen = [*chosen, *guessed]
        values = {path: found for path in chosen if (found := list(_values(record.fields, path)))}
        seen.update(values)
        try:
            document = _document(record, values)
        except BadRecord as error:
            on_error(error)
        else:
            yield record, document
    if seen and (unknown := [path for path in fields or () if path not in seen]):
        raise IndexerError(f"No record has the field {unknown[0]!r}: check --fields.")


def _values(value: Any, path: str | None) -> Iterator[Any]:
    """All that is found at a dotted path, through arrays. A null or empty array is one None."""
    if isinstance(value, list) and value:
        for item in value:
            yield from _values(item, path)
    elif path is None:
        yield None if value == [] else value
    elif isinstance(value, dict) and isinstance(value.get(path), str):
        yield value[path]
    elif isinstance(value, Mapping):
        for key in [path] if path in value else value:
            name, wanted = names.plain(key), names.plain(path)
            if name == wanted or wanted.startswith(f"{name}."):
                yield from _values(value[key], wanted[len(name) + 1 :] or None)


def _document(record: Record, values: dict[str, list[Any]]) -> Document:
    if not values:
        present = ", ".join(name[:40] for name in list(record.fields)[:20]) or "none"
        raise record.bad(
            f"No text field was found. Name one with --fields; this record has: {present}."
        )
    texts = {}
    for path, found in values.items():
        if dict in map(type, found):
            raise record.bad(
                f"{path!r} holds an object. Name the text in it, as in --fields {path}.text."
            )
        texts[path] = "\n\n".join(str(value) for value in found if value is not None).strip()
    title = texts.pop(_title_field(tuple(texts)) or "", "")
    text = "\n\n".join(dict.fromkeys(filter(None, texts.values())))
    if (size := len(title) + len(text)) > MAX_CHARACTERS:
        raise record.bad(
            f"The text has {size:,} characters, and the limit is {MAX_CHARACTERS:,}: split it."
        )
    return Document(text, title)
