"""The concrete indices behind a name, as the server describes them."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from elasticsearch import Elasticsearch

from indexer.cluster.errors import MissingIndex, server_errors
from indexer.cluster.settings import META_KEY, IndexSettings, from_mapping

WRITE_BLOCKS = ("blocks.write", "blocks.read_only", "blocks.read_only_allow_delete")
VECTOR_TYPES = {"dense_vector", "sparse_vector", "rank_vectors", "knn_vector", "semantic_text"}
"""Recent servers leave the vectors of these field types out of the `_source` that they return."""


@dataclass(frozen=True, kw_only=True)
class Index:
    name: str
    mapping: Mapping[str, Any]
    server_settings: Mapping[str, Any]
    """The index's settings under flat names, such as `index.gc_deletes`."""
    aliases: Mapping[str, Any] = field(default_factory=dict)
    data_stream: str = ""
    filter: str = ""
    """As JSON, the filter of the alias through which the index was found, if that has one."""

    @property
    def uuid(self) -> str:
        """Distinguishes this index from an earlier one of its name. Empty until it is created."""
        return self.setting("uuid")

    def setting(self, name: str, default: str = "") -> str:
        return str(self.server_settings.get(f"index.{name}", default))

    @cached_property
    def fields(self) -> dict[str, Mapping[str, Any]]:
        """The definition of each mapped field and object, by dotted path. No multi-fields."""
        return dict(_walk(self.mapping))

    @cached_property
    def vector_types(self) -> set[str]:
        """The vector types that its fields and their multi-fields have."""
        multi = (each for one in self.fields.values() for each in one.get("fields", {}).values())
        return VECTOR_TYPES & {each.get("type") for each in (*self.fields.values(), *multi)}

    @property
    def write_block(self) -> str | None:
        return next((name for name in WRITE_BLOCKS if self.setting(name) == "true"), None)

    @property
    def is_closed(self) -> bool:
        return self.setting("verified_before_close") == "true"

    @cached_property
    def is_ours(self) -> bool:
        """Whether we created this index, as a copy or to hold phrase lists.

        A clone of a copy has the same `_meta` under another name, and belongs to whoever made it.
        """
        stored = self.mapping.get("_meta", {}).get(META_KEY) or {}
        if stored.get("copy_of") and self.settings and (of := self.settings.copy_of):
            return of.replaces_source or of.index_name == self.name
        return "holds" in stored

    @property
    def in_place_settings(self) -> IndexSettings | None:
        return None if self.settings and self.settings.copy_of else self.settings

    def lacks_in_source(self, path: str) -> bool:
        """Whether the mapping leaves this field out of `_source`."""
        source, parts = self.mapping.get("_source", {}), path.split(".")
        enclosing = [".".join(parts[:n]) for n in range(1, len(parts) + 1)]
        included, excluded = (
            any(matches(each, pattern) for each in enclosing for pattern in source.get(kind, ()))
            for kind in ("includes", "excludes")
        )
        return excluded or (bool(source.get("includes")) and not included)

    @cached_property
    def value_fields(self) -> dict[str, str]:
        """The type of each field that gets its value from the document, by dotted path."""
        copied_to = {path for each in self.fields.values() for path in each.get("copy_to", ())}
        return {
            path: each["type"]
            for path, each in self.fields.items()
            if each.get("type", "object") not in ("object", "nested", "alias", "constant_keyword")
            and path not in copied_to
        }

    def holds_terms(self, name: str) -> bool:
        """Whether the field of that name is mapped as index terms."""
        kinds = {"phrase": "text", "key": "keyword", "graded": "keyword", "hash": "keyword"}
        return all(self.fields.get(f"{name}.{k}", {}).get("type") == v for k, v in kinds.items())

    @cached_property
    def settings(self) -> IndexSettings | None:
        return from_mapping(self.mapping)


@server_errors()
def fetch(client: Elasticsearch, name: str, **options: Any) -> list[Index]:
    """Every index that the server lists for `name`, oldest first."""
    if not name.strip():  # The server would read an empty name as all indices.
        raise MissingIndex("The index name is empty.")
    indices = [
        Index(
            name=found,
            mapping=entry["mappings"],
            server_settings=entry["settings"],
            aliases=entry["aliases"],
            data_stream=entry.get("data_stream", ""),
        )
        for found, entry in client.indices.get(index=name, flat_settings=True, **options).items()
    ]
    return sorted(indices, key=lambda index: (int(index.setting("creation_date", "0")), index.name))


def describe(client: Elasticsearch, name: str) -> list[Index]:
    """The indices of an index name, alias, data stream or pattern, oldest first.

    A pattern leaves out our own indices, and those that the server and its tools keep.
    """
    indices = [
        replace(index, filter=_filter(client, name, index))
        for index in fetch(client, name, expand_wildcards="open,closed")
        if not is_pattern(name)
        or not (index.is_ours or (index.name.startswith(".") and not index.data_stream))
    ]
    if not indices:
        raise MissingIndex(f"No index matches {name!r}: check the name.")
    return indices


def is_pattern(name: str) -> bool:
    return "*" in name or "," in name or name == "_all"


def matches(name: str, pattern: str) -> bool:
    """Whether `name` matches a pattern in which only `*` is special, as on the server."""
    return bool(re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), name))


def _filter(client: Elasticsearch, name: str, index: Index) -> str:
    parts = ["*" if part == "_all" else part for part in name.split(",")]
    if any(matches(own, part) for part in parts for own in (index.name, index.data_stream) if own):
        return ""
    aliases = index.aliases
    if index.data_stream:  # Its aliases belong to the stream, and not to the backing index.
        with server_errors():
            found = client.indices.get_alias(index=index.data_stream).body
        aliases = {**aliases, **found.get(index.data_stream, {}).get("aliases", {})}
    filters = [
        aliases[alias].get("filter")
        for alias in sorted(aliases)
        if any(matches(alias, part) for part in parts)
    ]
    # As in a search, several aliases show what any one of them shows.
    if not filters or not all(filters):
        return ""
    return json.dumps({"bool": {"should": filters, "minimum_should_match": 1}}, sort_keys=True)


def _walk(parent: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Mapping[str, Any]]]:
    for name, definition in parent.get("properties", {}).items():
        yield prefix + name, definition
        yield from _walk(definition, f"{prefix}{name}.")
