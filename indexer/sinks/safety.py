"""Which indices can be followed, and which can be written to in place without harm."""

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from uuid import uuid4

from elasticsearch import ApiError, Elasticsearch

from indexer.cluster.catalog import Index, matches
from indexer.cluster.errors import server_errors
from indexer.cluster.settings import IndexSettings
from indexer.cluster.stored import Stored
from indexer.cluster.terms import is_foreign, terms_in
from indexer.core.errors import IndexerError
from indexer.sinks import bulk

DELETES_REMEMBERED = 20
"""The seconds for which a delete must be remembered, or a late write of ours could undo it."""
SECONDS = {"nanos": 1e-9, "micros": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600, "d": 86400}
USE_A_COPY = "Enrich a copy instead, with --into NAME."
# What Elasticsearch and OpenSearch answer to an update by an account that sees part of a document.
RESTRICTED = re.compile(r"field or document level security is enabled|when FLS or DLS")
VIEW_TRUSTED_SECONDS = 60

_view_checked_at: dict[tuple[Elasticsearch, str], float] = {}


class Refused(IndexerError):
    """Writing the terms as asked would damage the application's data."""


def require_readable(index: Index) -> None:
    if (
        index.mapping.get("_source", {}).get("enabled") is False
        or _source_mode(index) == "disabled"
    ):
        raise IndexerError(f"{index.name} has no text to read, as its _source is disabled.")
    if index.setting("disable_sequence_numbers") == "true":
        raise IndexerError(f"{index.name} keeps no sequence numbers, so it cannot be followed.")


def require_free_target(index: Index, target: str, sample: Sequence[Stored] = ()) -> None:
    """Raise if the application uses the target field, or if its parent cannot hold an object."""
    names = (*index.fields, *index.mapping.get("runtime", ()))
    is_mapped = any(f"{name}.".startswith(f"{target}.") for name in names)
    # An application that copies enriched documents into a new index brings our field along.
    parts = index.fields.get(target, {}).get("properties", {})
    is_terms = "hash" in parts and (index.holds_terms(target) or not is_foreign(parts))
    if not is_terms and (is_mapped or any(is_foreign(terms_in(d.source, target)) for d in sample)):
        raise Refused(
            f"The field {target!r} of {index.name} is not ours. Name a free one with --target."
        )
    for path, parent in index.fields.items():
        is_plain = parent.get("type", "object") == "object" and parent.get("enabled", True)
        if target.startswith(f"{path}.") and not is_plain:
            raise Refused(f"--target {target} needs {path!r} in {index.name} to be a plain object.")


def require_safe_in_place(
    index: Index, settings: IndexSettings, sample: Sequence[Stored] = ()
) -> None:
    require_readable(index)
    require_free_target(index, settings.target, sample)
    if reason := _harm(index, settings):
        raise _refusal(index, f"{reason}. {USE_A_COPY}")
    if reason := next(filter(None, (version_harm(index, settings, each) for each in sample)), None):
        remedy = "If no application sets versions, pass --in-place --versions internal."
        raise _refusal(index, f"{reason}. {remedy} Otherwise: {USE_A_COPY}")


def require_whole_view(client: Elasticsearch, index: Index) -> None:
    """Raise if this account is shown only part of a document, as it would erase the rest."""
    key, now = (client, index.uuid), time.monotonic()
    if key in _view_checked_at and now < _view_checked_at[key] + VIEW_TRUSTED_SECONDS:
        return
    if _has_field_security(client, index) or _may_not_update(client, index):
        raise _refusal(
            index,
            "this account has field-level or document-level security, so a write could erase "
            f"the fields that it cannot see. Use another account. Or: {USE_A_COPY}",
        )
    _view_checked_at[key] = now


def needs_partial_updates(index: Index, settings: IndexSettings) -> str | None:
    """Why the whole source cannot be written back, if it cannot."""
    if index.data_stream:
        return "belongs to a data stream"
    if index.setting("final_pipeline", "_none") != "_none":
        return "has a final pipeline"
    if index.vector_types:
        return "has vector fields"
    if settings.versions != "internal" and deletes_remembered(index) < DELETES_REMEMBERED:
        return f"has index.gc_deletes under {DELETES_REMEMBERED}s"
    return None


def version_harm(index: Index, settings: IndexSettings, document: Stored) -> str | None:
    """For an index from format 1, which never said who sets versions, go by the document's."""
    # The server's own count cannot outrun the number of operations on the shard.
    is_external = document.version > document.seq_no + 1
    if is_external and not settings.versions and not settings.internal_versions:
        return _raises_versions(index, settings)
    return None


def deletes_remembered(index: Index) -> float:
    """The seconds for which the index remembers the version of a deleted document."""
    found = re.fullmatch(r"(\d+)\s*([a-z]+)", index.setting("gc_deletes", "60s").strip().lower())
    return int(found[1]) * SECONDS.get(found[2], 0) if found else 0


def _harm(index: Index, settings: IndexSettings) -> str | None:
    for option in ("includes", "excludes"):
        if index.mapping.get("_source", {}).get(option):
            return f"with _source.{option}, a write erases the fields that are left out"
    if index.setting("mode") == "time_series":
        return "it is a time-series index"
    if _source_mode(index) == "synthetic" or index.setting("derived_source.enabled") == "true":
        return "its _source is synthetic, so a write would not keep the original"
    if index.setting("append_only.enabled") == "true":
        return "it is append-only"
    if settings.target in index.fields and not index.holds_terms(settings.target):
        return f"its {settings.target} holds copied terms under a mapping that cannot facet them"
    return _raises_versions(index, settings) if settings.versions == "external" else None


def _raises_versions(index: Index, settings: IndexSettings) -> str | None:
    if why := needs_partial_updates(index, settings):
        return (
            f"it {why}, so only partial updates are safe, "
            "and those would raise the versions that your application sets"
        )
    return None


def _source_mode(index: Index) -> str:
    # The columnar index modes, such as logsdb, can have a synthetic source without saying so.
    implied = (
        "stored" if index.setting("mode", "standard") in ("standard", "lookup") else "synthetic"
    )
    stated = index.mapping.get("_source", {}).get("mode", implied)
    return index.setting("mapping.source.mode", stated).lower()


@server_errors()
def _has_field_security(client: Elasticsearch, index: Index) -> bool:
    """Ask Elasticsearch. Other servers, and one without security, have no such call."""
    grants = []
    with suppress(ApiError):
        grants = client.security.get_user_privileges().get("indices", [])
    names = {index.name, index.data_stream, *index.aliases} - {""}
    reading = [
        grant
        for grant in grants
        if {"read", "all"} & set(grant["privileges"])
        and any(matches(name, pattern) for name in names for pattern in grant["names"])
    ]
    return bool(reading) and all(grant.get("field_security") for grant in reading)


def _may_not_update(client: Elasticsearch, index: Index) -> bool:
    """Update a document that does not exist. Both servers refuse a restricted account by name."""
    probe = bulk.action({"update": {"_id": uuid4().hex, "routing": "-"}}, {"doc": {}})
    try:
        answer: object = bulk.send(client, index.name, [probe])
    except IndexerError as error:
        if not RESTRICTED.search(str(error)):
            raise
        return True
    return bool(RESTRICTED.search(str(answer)))


def _refusal(index: Index, reason: str) -> Refused:
    return Refused(f"Refusing to write to {index.name}: {reason}")
