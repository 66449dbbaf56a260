"""The concrete indices behind a name, as the server describes them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from elasticsearch import Elasticsearch

from indexer.cluster.errors import MissingIndex, Outdated, server_errors
from indexer.cluster.settings import IndexSettings, from_mapping


@dataclass(frozen=True, kw_only=True)
class Index:
    name: str
    mapping: Mapping[str, Any]
    server_settings: Mapping[str, Any]
    """The index's settings under flat names, such as `index.gc_deletes`."""
    data_stream: bool = False

    @property
    def uuid(self) -> str:
        """The id that distinguishes this index from an earlier one of the same name."""
        return self.setting("uuid")

    def setting(self, name: str, default: str = "") -> str:
        return str(self.server_settings.get(f"index.{name}", default))

    @cached_property
    def fields(self) -> dict[str, Mapping[str, Any]]:
        """The definition of each mapped field and object, by dotted path. No multi-fields."""
        return dict(_walk(self.mapping))

    def holds_terms(self, name: str) -> bool:
        """Whether the field of that name is mapped as ours."""
        kinds = {"phrase": "text", "key": "keyword", "graded": "keyword", "hash": "keyword"}
        return all(self.fields.get(f"{name}.{k}", {}).get("type") == v for k, v in kinds.items())

    @cached_property
    def settings(self) -> IndexSettings | None:
        return from_mapping(self.mapping)


@server_errors()
def describe(client: Elasticsearch, name: str) -> list[Index]:
    """The indices of an index name, alias, data stream or pattern, oldest first."""
    if not name.strip():  # The server would read an empty name as all indices.
        raise MissingIndex("The index name is empty.")
    is_pattern = "*" in name or "_all" in name.split(",")
    indices = [
        Index(
            name=found,
            mapping=entry["mappings"],
            server_settings=entry["settings"],
            data_stream="data_stream" in entry,
        )
        for found, entry in client.indices.get(index=name, flat_settings=True).body.items()
        # A pattern must not sweep in the indices that the server and its tools keep for themselves.
        if not (found.startswith(".") and is_pattern and "data_stream" not in entry)
    ]
    if not indices:
        raise MissingIndex(f"No index matches {name!r}: check the name.")
    return sorted(indices, key=lambda index: int(index.setting("creation_date", "0")))


def unchanged(
    client: Elasticsearch, name: str, uuid: str, epoch: str
) -> tuple[Index, IndexSettings]:
    """An index and its settings, if they are still the ones that work was planned under."""
    index = describe(client, name)[0]
    if index.uuid != uuid or not index.settings or index.settings.epoch != epoch:
        raise Outdated(f"{name} or its settings changed during the run: run it again.")
    return index, index.settings


def _walk(parent: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Mapping[str, Any]]]:
    for name, definition in parent.get("properties", {}).items():
        yield prefix + name, definition
        yield from _walk(definition, f"{prefix}{name}.")
