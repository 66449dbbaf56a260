"""An index's own settings, kept in its mapping's `_meta` so that every node agrees."""

import dataclasses
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from elasticsearch import Elasticsearch

from indexer.cluster.errors import MissingIndex, server_errors
from indexer.core.errors import IndexerError
from indexer.core.options import REVISION, Options

META_KEY = "keyphrase_indexer"
FORMAT = 1
"""The layout of these settings and of the stored field. Newer layouts are refused."""
DEFAULT_TARGET = "index_terms"
BASELINE_OPTIONS: dict[str, Any] = {
    "top": 10,
    "method": "default",
    "encoder": "static",
    "language": "en",
    "model": None,
    "edge_point": "midpoint",
    "phrase_vectors": None,
    "blocked": (),
    "synonyms": (),
}
"""The values that a digest leaves out, and that stand for an option which an index has not stored.

They never change, even when a default in `Options` does. A new option is added with the value that
keeps the earlier behaviour, so that no index is extracted again.
"""
TITLE_NAMES = ("title", "headline", "subject", "heading")


@dataclass(frozen=True, kw_only=True)
class IndexSettings:
    fields: tuple[str, ...]
    """Dotted paths of the source fields."""
    target: str = DEFAULT_TARGET
    options: Options = dataclasses.field(default_factory=Options)
    revision: int = REVISION
    """The extraction revision that the terms should have. Older workers stand back."""
    enabled: bool = True
    """False after `reindex --remove`: enriching a document then takes its terms out."""
    scan: int = 0
    """Raised by `reindex --rescan`, so that every node looks at every document again."""
    internal_versions: bool = False
    """The user's word that no application sets versions on this index."""
    search: dict[str, Any] = dataclasses.field(default_factory=dict)
    """How to rank at query time. Changing it re-extracts nothing."""

    @cached_property
    def title(self) -> str | None:
        """The source field that is the document's title, if one is."""
        leaves = {path.rpartition(".")[2].lower(): path for path in reversed(self.fields)}
        named = (name if name in self.fields else leaves.get(name) for name in TITLE_NAMES)
        return next(filter(None, named), None)

    @cached_property
    def body(self) -> list[str]:
        return [path for path in self.fields if path != self.title]

    @cached_property
    def digest(self) -> str:
        """Changes exactly when documents must be extracted again."""
        chosen = {k: v for k, v in vars(self.options).items() if v != BASELINE_OPTIONS[k]}
        identity = [self.title, self.body, self.target, chosen, self.revision, self.enabled]
        return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:8]

    @property
    def epoch(self) -> str:
        """Work that was planned or finished in another epoch does not count."""
        return f"{self.digest}/{self.scan}"

    def to_meta(self) -> dict[str, Any]:
        return {"format": FORMAT, **dataclasses.asdict(self)}


def from_mapping(mapping: Mapping[str, Any]) -> IndexSettings | None:
    """The settings in one index's `mappings` object, or None if it has none."""
    if not (stored := mapping.get("_meta", {}).get(META_KEY)):
        return None
    try:
        stored = dict(stored)
        if (found := stored.pop("format")) > FORMAT:
            raise IndexerError(
                f"The index terms have format {found} and this release reads up to {FORMAT}: "
                "upgrade keyphrase-indexer."
            )
        stored.update(
            fields=tuple(stored["fields"]), options=Options(**BASELINE_OPTIONS | stored["options"])
        )
        return IndexSettings(**stored)
    except (KeyError, TypeError, ValueError) as error:
        raise IndexerError(
            f"This release cannot read _meta.{META_KEY} in the mapping ({error}): "
            "upgrade keyphrase-indexer, or undo the edit if it was changed by hand."
        ) from error


def load(client: Elasticsearch, index: str) -> IndexSettings | None:
    """The settings of an index, or of the last by name that has any behind an alias."""
    mappings = _mappings(client, index)
    found = (from_mapping(mappings[name]) for name in sorted(mappings, reverse=True))
    return next(filter(None, found), None)


def save(
    client: Elasticsearch,
    index: str,
    settings: IndexSettings,
    *,
    properties: Mapping[str, Any] | None = None,
) -> None:
    """Store `settings`, and any new field mappings in the same step, in each index of that name."""
    for name, mapping in _mappings(client, index).items():
        # The server replaces `_meta` whole, so the application's own entries must be sent again.
        meta = {**mapping.get("_meta", {}), META_KEY: settings.to_meta()}
        with server_errors():
            client.indices.put_mapping(index=name, meta=meta, properties=properties)


@server_errors()
def _mappings(client: Elasticsearch, index: str) -> dict[str, Any]:
    if not (found := client.indices.get_mapping(index=index).body):
        raise MissingIndex(f"No index matches {index!r}: check the name.")
    return {name: entry["mappings"] for name, entry in found.items()}
