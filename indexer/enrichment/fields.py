"""Choosing the text fields of an index, by the same names as for files."""

import dataclasses
import logging
import shlex
from collections.abc import Iterator, Mapping, Sequence

from indexer.cluster import texts
from indexer.cluster.catalog import Index
from indexer.cluster.settings import IndexSettings
from indexer.cluster.stored import Stored
from indexer.core.errors import IndexerError
from indexer.core.printing import printable
from indexer.reading import names

log = logging.getLogger(__name__)

MAX_DEPTH = 20


def choose(index: Index, settings: IndexSettings, sample: Sequence[Stored]) -> IndexSettings:
    """Settings with the index's usual text fields. They are left empty until it has documents."""
    if not sample:
        return settings
    available = string_fields(index, settings, sample)
    if not settings.fields:
        if not (chosen := names.usual_fields(available)):
            raise IndexerError(_no_usual_field(index, available, sample))
        log.info("Reading %s of %s. --fields chooses others.", ", ".join(chosen), index.name)
        settings = settings.with_fields(chosen, given=False)
    return dataclasses.replace(settings, passed_over=tuple(_unread(available, settings)))


def appeared(index: Index, settings: IndexSettings) -> list[str]:
    """The fields with usual names that have been mapped since the fields were chosen."""
    unread = _unread(string_fields(index, settings), settings) if settings.fields else []
    return [path for path in unread if path not in settings.passed_over]


def string_fields(
    index: Index, settings: IndexSettings, sample: Sequence[Stored] = ()
) -> list[str]:
    """The paths at which documents can hold text. With `dynamic: false`, some are not mapped."""
    mapped = {path for path, kind in index.value_fields.items() if kind in texts.STRING_TYPES}
    seen = {
        path
        for document in sample
        for path in _string_paths(document.source)
        if index.value_fields.get(path, "text") in texts.STRING_TYPES
    }
    ours = f"{settings.target}."
    return sorted(p for p in mapped | seen if not (p.startswith(ours) or index.lacks_in_source(p)))


def require_known(wanted: Sequence[str], known: Sequence[str]) -> None:
    if unknown := [path for path in wanted if path not in known]:
        listed = printable(", ".join(sorted(set(known)))) or "none"
        raise IndexerError(f"Unknown field {unknown[0]!r}: the fields that hold text are {listed}.")


def _unread(available: Sequence[str], settings: IndexSettings) -> list[str]:
    usual = (*names.TITLE, *names.TEXT)
    return [p for p in available if names.plain(p) in usual and p not in settings.fields]


def _no_usual_field(index: Index, available: Sequence[str], sample: Sequence[Stored]) -> str:
    if not available:
        return f"{index.name} has no field that holds text."
    likely = [
        path
        for path in available
        if names.usual_fields([leaf := path.rpartition(".")[2]])
        or any(
            names.looks_like_text(leaf, text)
            for d in sample
            for text in texts.strings(d.source, path)
        )
    ]
    flag = shlex.quote(",".join(likely or available))
    return (
        f"{index.name} has no field with a usual name, such as title or body. "
        f"Those that hold text are {printable(', '.join(available), 1000)}. "
        f"Name the ones to read, as in: --fields {printable(flag, 1000)}"
    )


def _string_paths(value: object, path: str = "", depth: int = 0) -> Iterator[str]:
    if isinstance(value, str):
        yield path
    elif isinstance(value, list) and depth < MAX_DEPTH:
        for item in value:
            yield from _string_paths(item, path, depth + 1)
    elif isinstance(value, Mapping) and depth < MAX_DEPTH:
        for key, item in value.items():
            yield from _string_paths(item, f"{path}.{key}" if path else key, depth + 1)
