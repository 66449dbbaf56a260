"""`--definition`: the user's changes to the settings and mappings of a new index."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from indexer.core.errors import IndexerError

ANALYSIS_PART = re.compile(r"index\.analysis\.[^.]+\.[^.]+\.")


@dataclass(frozen=True)
class Definition:
    """The user's changes. They replace whole fields and settings, and null removes one."""

    settings: Mapping[str, Any] = field(default_factory=dict)
    mappings: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            changes = json.loads(path.read_bytes())
        except (OSError, ValueError) as error:
            raise IndexerError(f"Cannot read {path} as JSON: {error}.") from error
        parts = changes.items() if isinstance(changes, dict) else [("", None)]
        if not all(k in ("settings", "mappings") and isinstance(v, dict) for k, v in parts):
            raise IndexerError(
                f'{path} must hold {{"settings": {{…}}, "mappings": {{…}}}}, or one.'
            )
        return cls(**changes)

    def changes(self) -> Iterator[str]:
        """Describe each change on a line."""
        for name, value in (*_flat(self.settings), *_flat(self.mappings)):
            yield f"{name}: {'removed' if value is None else value}"

    def settings_from(self, old: Mapping[str, Any]) -> dict[str, Any]:
        changes = {f"index.{k.removeprefix('index.')}": v for k, v in _flat(self.settings)}
        # Options of a replaced analyzer or filter must not mix with those of its successor.
        replaced = tuple(found[0] for name in changes if (found := ANALYSIS_PART.match(name)))
        if "index.number_of_shards" in changes:
            replaced += ("index.number_of_routing_shards",)
        if "index.number_of_replicas" in changes:
            replaced += ("index.auto_expand_replicas",)
        kept = {name: value for name, value in old.items() if not name.startswith(replaced)}
        return _without_nulls(kept | changes)

    def mappings_from(self, old: Mapping[str, Any]) -> dict[str, Any]:
        meta = {**old.get("_meta", {}), **(self.mappings.get("_meta") or {})}
        return merged(old, self.mappings) | {"_meta": meta}


def _flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, json.dumps(value) if isinstance(value, bool | int) else value


def merged(old: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A mapping with changes that replace whole fields, except that objects are merged."""
    fields, changed = dict(old.get("properties", {})), changes.get("properties", {})
    if not isinstance(changed, dict) or not all(
        isinstance(v, dict | None) for v in changed.values()
    ):
        raise IndexerError('In the new mappings, "properties" must give each field an object.')
    for name, definition in changed.items():
        if "properties" in (definition or ()):
            earlier = fields.get(name, {})
            is_object = earlier.get("type", "object") in ("object", "nested")
            definition = merged(earlier if is_object else {}, definition)
        fields[name] = definition
    return _without_nulls({**old, **changes, "properties": _without_nulls(fields)})


def _without_nulls(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
