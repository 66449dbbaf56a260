"""The settings and mappings of an index that holds a source's documents with their terms."""

import re
from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any, cast

from elasticsearch import Elasticsearch

from indexer.cluster import analysis
from indexer.cluster.catalog import Index
from indexer.cluster.creation import ACTIVE_SETTINGS
from indexer.cluster.errors import InvalidRequest, server_errors
from indexer.cluster.settings import META_KEY, IndexSettings, digest_of
from indexer.cluster.terms import SEQ_NO_FIELD, SHARD_FIELD, terms_mapping, terms_properties
from indexer.cluster.texts import TEXT_TYPES
from indexer.core.errors import IndexerError
from indexer.sinks.definition import Definition, merged

# A copy takes only the settings that decide what queries find, where documents go and what fits.
FIXED = re.compile(r"index\.(analysis|similarity)\..*")
LIMITS = re.compile(r"index\.(max_\w+|mapping\.\w+\.limit|query\.default_field|highlight\..*)")
OTHERS = re.compile(
    r"index\.(number_of_(routing_)?shards|routing_partition_size|number_of_replicas"
    r"|auto_expand_replicas|codec|knn(\..*)?|sort\..*|mapping\.coerce|query\..*|query_string\..*"
    r"|mapping\.semantic_text\..*)"
)
# The server's notes about one particular index, which it refuses in a request for another.
NOT_INHERITED = re.compile(
    r"index\.(uuid|creation_date|provided_name|history\.uuid|verified_\w+"
    r"|(version|blocks|resize|shrink|remote_store|routing\.allocation\.initial_recovery)\..*)"
)
NOT_COPIED = ("_source", "_data_stream_timestamp", "enabled")
FIELD_LIMIT, ROOM_FOR_OUR_FIELDS = "index.mapping.total_fields.limit", 50
COPY_SETTINGS = {
    # A delete must be remembered for longer than a write can be on its way.
    "index.gc_deletes": "5m",
    # A value that was stored before its field was mapped must not keep the document out.
    "index.mapping.ignore_malformed": "true",
}


def lineage(source: Index, histories: Sequence[str], settings: IndexSettings) -> str:
    """A digest of all that an existing index of a copy cannot follow a change of."""
    fixed = {name: value for name, value in source.server_settings.items() if FIXED.fullmatch(name)}
    return digest_of([histories, source.filter, fixed, settings.target, _analysis(settings)])


def copy_index(source: Index, settings: IndexSettings) -> Index:
    """The index to create for a copy of `source`."""
    assert settings.copy_of
    kept = {
        name: value
        for name, value in source.server_settings.items()
        if any(kind.fullmatch(name) for kind in (FIXED, LIMITS, OTHERS))
    }
    kept[FIELD_LIMIT] = str(int(kept.get(FIELD_LIMIT, 1000)) + ROOM_FOR_OUR_FIELDS)
    definition = Definition(**settings.copy_of.definition)
    mapping = {key: value for key, value in source.mapping.items() if key not in NOT_COPIED}
    return Index(
        name=settings.copy_of.index_name,
        mapping=_with_terms(
            _with_sub_fields(definition.mappings_from(mapping), settings), settings
        ),
        server_settings=definition.settings_from(kept | COPY_SETTINGS | _analysis(settings)),
    )


def successor_index(source: Index, settings: IndexSettings, name: str) -> Index:
    """The index that is to replace `source`, as it will be once it has."""
    assert settings.copy_of
    kept = {k: v for k, v in source.server_settings.items() if not NOT_INHERITED.fullmatch(k)}
    definition = Definition(**settings.copy_of.definition)
    return Index(
        name=name,
        mapping=_with_terms(definition.mappings_from(source.mapping), settings),
        server_settings=definition.settings_from(kept),
    )


def require_passive(index: Index) -> None:
    """Raise if a definition would make a copy change its documents, or lose part of them."""
    active = [name for name in index.server_settings if name.startswith(ACTIVE_SETTINGS)]
    if unfit := active or [key for key in NOT_COPIED if key in index.mapping]:
        raise IndexerError(f"A copy cannot have {unfit[0]}: take it out of --definition.")


@server_errors()
def follow_mapping(
    client: Elasticsearch, source: Index, copy: Index, settings: IndexSettings
) -> None:
    """Give a copy the fields and limits that its source has now."""
    assert settings.copy_of
    replaces = settings.copy_of.replaces_source
    wanted = (
        successor_index(source, settings, copy.name) if replaces else copy_index(source, settings)
    )
    limits = {k: v for k, v in wanted.server_settings.items() if LIMITS.fullmatch(k)}
    if limits and any(copy.server_settings.get(name) != value for name, value in limits.items()):
        client.indices.put_settings(index=copy.name, settings=limits)
    changeable = {k: v for k, v in wanted.mapping.items() if k not in ("_meta", *NOT_COPIED)}
    try:
        with server_errors():
            client.indices.put_mapping(index=copy.name, body=changeable)
    except InvalidRequest as error:
        raise IndexerError(
            f"{copy.name} cannot take the new mapping of {source.name}. {error}. "
            "Run `indexer reindex` with --rebuild."
        ) from error


def _analysis(settings: IndexSettings) -> dict[str, Any]:
    phrase = terms_mapping(settings.options.main_language)["properties"]["phrase"]
    return analysis.analysis_settings(phrase["analyzer"])


def _with_sub_fields(mapping: dict[str, Any], settings: IndexSettings) -> dict[str, Any]:
    """Give our sub-fields to the text fields that are searched."""
    mapping = deepcopy(mapping)
    for path, field in _fields(mapping).items():
        if path in settings.fields and field.get("type") in TEXT_TYPES and field.get("index", True):
            ours = analysis.sub_fields(is_title=path == settings.title)
            field["fields"] = field.get("fields", {}) | ours
    return mapping


def _without_old_origins(mapping: Mapping[str, Any]) -> dict[str, Any]:
    """Stop terms under an earlier target from filling the fields by which deletes are found.

    A source that was rebuilt in place has such terms, with the numbers of the index before it.
    """
    mapping = deepcopy(dict(mapping))
    for field in _fields(mapping).values():
        if field.get("copy_to") in ([SHARD_FIELD], [SEQ_NO_FIELD]):
            del field["copy_to"]
    return mapping


def _fields(mapping: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Each field's definition by dotted path. Changing one changes `mapping`."""
    fields = Index(name="", mapping=mapping, server_settings={}).fields
    return cast(dict[str, dict[str, Any]], fields)


def _with_terms(mapping: Mapping[str, Any], settings: IndexSettings) -> dict[str, Any]:
    """Replace any earlier field of terms, and our entry in `_meta`."""
    *parents, leaf = settings.target.split(".")
    cleared: dict[str, Any] = {"properties": {leaf: None}}
    for parent in reversed(parents):
        cleared = {"properties": {parent: cleared}}
    ours = terms_properties(settings.target, settings.options.main_language, in_copy=True)
    meta = {**mapping["_meta"], META_KEY: settings.to_meta()}
    theirs = _without_old_origins(merged(mapping, cleared))
    return merged(theirs, {"properties": ours, "_meta": meta})
