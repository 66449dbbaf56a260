"""Which indices can be written to without harm, and in which way."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from indexer.cluster.catalog import Index
from indexer.cluster.settings import IndexSettings
from indexer.cluster.terms import terms_value
from indexer.core.errors import IndexerError

# Recent servers leave these out of the source that they return.
HIDDEN_TYPES = ("dense_vector", "sparse_vector", "rank_vectors", "knn_vector", "semantic_text")
DELETES_REMEMBERED = 20
"""Seconds for which a delete must be remembered, or a late write of ours could undo it."""
SECONDS = {"nanos": 1e-9, "micros": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600, "d": 86400}
OUR_KEYS = frozenset(terms_value([], hash=""))
COPY_IT = "Copy the documents from their origin into an ordinary index and enrich that one."


class Refused(IndexerError):
    """We would damage this index."""


def require_safe(index: Index, settings: IndexSettings) -> None:
    """Refuse an index for what its mapping and settings show."""
    if reason := _harm(index, settings.target):
        raise refusal(index, reason)


def require_safe_documents(
    index: Index, settings: IndexSettings, sample: Sequence[Mapping[str, Any]]
) -> None:
    """Refuse an index for what only its documents show. `sample` holds search hits."""
    for hit in sample:
        if not index.holds_terms(settings.target) and foreign(hit["_source"].get(settings.target)):
            raise refusal(index, _taken(settings.target))
        if reason := version_harm(index, settings, hit["_version"], hit["_seq_no"]):
            raise refusal(
                index,
                f"{reason}. If no application sets versions, pass --internal-versions; "
                "otherwise enrich a copy that lacks this feature.",
            )


def needs_partial_updates(index: Index) -> str | None:
    """Why the whole source cannot be written back under its own version, if it cannot."""
    if index.data_stream:
        return "belongs to a data stream"
    if index.setting("final_pipeline", "_none") != "_none":
        return "has a final pipeline"
    if any(field.get("type") in HIDDEN_TYPES for field in index.fields.values()):
        return "has vector fields"
    if _seconds(index.setting("gc_deletes", "60s")) < DELETES_REMEMBERED:
        return f"has index.gc_deletes under {DELETES_REMEMBERED}s"
    return None


def version_harm(index: Index, settings: IndexSettings, version: int, seq_no: int) -> str | None:
    # The server's own count cannot outrun the number of operations on the shard.
    external = version > seq_no + 1 and not settings.internal_versions
    if external and (why := needs_partial_updates(index)):
        return (
            f"it {why}, so only partial updates are safe, "
            "and those would raise the versions that your application sets"
        )
    return None


def foreign(value: object) -> bool:
    """Whether a value in the target field is the application's own."""
    return bool(value) and not (isinstance(value, dict) and value.keys() <= OUR_KEYS)


def refusal(index: Index, reason: str) -> Refused:
    return Refused(f"Refusing to write to {index.name}: {reason}")


def _harm(index: Index, target: str) -> str | None:
    source = index.mapping.get("_source", {})
    mode = index.setting("mapping.source.mode", source.get("mode", "")).lower()
    if source.get("enabled") is False or mode == "disabled":
        return f"_source is disabled, so there is no text to read. {COPY_IT}"
    for option in ("includes", "excludes"):
        if source.get(option):
            return f"with _source.{option}, a write erases the fields that are left out. {COPY_IT}"
    if index.setting("mode") == "time_series":
        return f"a time-series index cannot be followed by sequence number. {COPY_IT}"
    if index.setting("disable_sequence_numbers") == "true":
        return f"it keeps no sequence numbers, so its changes cannot be followed. {COPY_IT}"
    if mode == "synthetic" or index.setting("derived_source.enabled") == "true":
        return f"its _source is synthetic, so a write would not keep the original. {COPY_IT}"
    if index.setting("append_only.enabled") == "true":
        return f"it is append-only. {COPY_IT}"
    names = (*index.fields, *index.mapping.get("runtime", ()))
    if any(f"{name}.".startswith(f"{target}.") for name in names) and not index.holds_terms(target):
        return _taken(target)
    return None


def _taken(target: str) -> str:
    return f"its field {target!r} is not ours. Name a free one with --target."


def _seconds(duration: str) -> float:
    found = re.fullmatch(r"(\d+)\s*([a-z]+)", duration.strip().lower())
    return int(found[1]) * SECONDS.get(found[2], 0) if found else 0
