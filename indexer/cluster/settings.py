"""The settings of an enriched index, kept in its mapping's `_meta` so that every node agrees."""

import dataclasses
import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from elasticsearch import Elasticsearch

from indexer.cluster.errors import server_errors
from indexer.core.errors import IndexerError
from indexer.core.options import REVISION, Options
from indexer.reading import names

META_KEY = "keyphrase_indexer"
FORMAT = 2
"""The layout of these settings and of the stored field. Newer layouts are refused."""
DEFAULT_TARGET = "index_terms"
BASELINE_OPTIONS: dict[str, Any] = {
    "top": 10,
    "method": "default",
    "encoder": "static",
    "language": "en",
    "fallback_language": "en",
    "model": None,
    "edge_point": "midpoint",
    "phrase_vectors": None,
    "blocked": (),
    "synonyms": (),
    "labels": (),
}
"""The values that a digest leaves out, and that stand for an option which an index has not stored.

They never change, even when a default in `Options` does. A new option is added with the value that
keeps the earlier behaviour, so that no index is extracted again.
"""
FORMAT_1_TITLES = ("title", "headline", "subject", "heading")

Versions = Literal["internal", "external"]
TopicMode = Literal["learn", "closed", "none"]


@dataclass(frozen=True, kw_only=True)
class CopyOf:
    """What ties one index of a copy to the source index that it follows."""

    name: str
    """The name that the user gave for the source: an index, alias, data stream or pattern."""
    alias: str
    """The name of the copy, which has one index for each source index."""
    index: str = ""
    """The source index. The empty placeholder that outlives a dropped source has none."""
    uuid: str = ""
    histories: list[str] = dataclasses.field(default_factory=list)
    """Each source shard's history. Sequence numbers of two histories cannot be compared."""
    lineage: str = ""
    """A digest of all that the copy cannot follow a change of. A new lineage needs a new index."""
    definition: dict[str, Any] = dataclasses.field(default_factory=dict)
    """The settings and mappings from `--definition`, which override the source's."""
    rebuilt_at: float = 0
    """When `--rebuild` created this index, if it did."""
    replaces_source: bool = False
    """True while `--rebuild` in place fills this index, which will take the source's place."""

    @property
    def index_name(self) -> str:
        """Two processes that both see the need for an index choose the same name for it."""
        return f"{self.alias}-{digest_of([self.uuid, self.lineage, self.rebuilt_at])}"


@dataclass(frozen=True, kw_only=True)
class IndexSettings:
    fields: tuple[str, ...] = ()
    """Dotted paths of the text fields. Empty until the source has documents to choose them by."""
    title: str | None = None
    """The one of `fields` that is read as the title."""
    fields_given: bool = False
    """Whether the user named the fields, in which case they also apply to later indices."""
    passed_over: tuple[str, ...] = ()
    """The fields with usual names that existed, and were not taken, when `fields` were chosen."""
    target: str = DEFAULT_TARGET
    options: Options = dataclasses.field(default_factory=Options)
    """Without the phrase lists, unless format 1 stored them here."""
    lists: str = ""
    """The id under which `cluster.lists` keeps the blocked phrases, synonyms and labels."""
    topics: TopicMode = "learn"
    vocabulary: str = ""
    """The id under which `cluster.lists` keeps the vocabulary. Empty if there are no topics yet."""
    learnt_at: tuple[int, int, int] = (0, 0, 0)
    """When topics were last learnt: the documents in the filter and in all, and the changes."""
    topics_from: tuple[str, float] = ("", 0)
    """The name whose indices share these topics, and when they were made."""
    revision: int = REVISION
    """The extraction revision that the terms should have. Older workers refuse the index."""
    weights: str = ""
    """A digest of the models' files. A worker that has other files refuses the index."""
    enabled: bool = True
    """False after `reindex --remove` in place. Enriching a document then removes its terms."""
    scan: int = 0
    """Raised by `reindex --rescan`, so that every node reads every document again."""
    serial: int = 0
    """Raised whenever `basis` changes, so that a copy can tell newer terms from older ones."""
    search: dict[str, Any] = dataclasses.field(default_factory=dict)
    """How to rank at query time. Changing it re-extracts nothing."""
    copy_of: CopyOf | None = None
    """None if the terms are written in place."""
    versions: Versions | None = None
    """In place, who sets `_version`. None for an index from format 1, which did not ask."""
    internal_versions: bool = False
    """For an index from format 1, the user's word that no application sets versions."""
    in_place_for: tuple[str, ...] = ()
    """The names that `--in-place` was given for, and this index's own if no filter applied."""
    chosen_at: float = 0
    """When `--into` or `--in-place` chose this index. The latest choice applies."""

    def with_fields(self, fields: Sequence[str], *, given: bool = True) -> IndexSettings:
        title = self.title if set(fields) == set(self.fields) else names.title_field(fields)
        ordered = tuple(sorted(dict.fromkeys(fields), key=lambda path: path != title))
        return dataclasses.replace(self, fields=ordered, title=title, fields_given=given)

    @cached_property
    def body(self) -> list[str]:
        return [path for path in self.fields if path != self.title]

    @cached_property
    def digest(self) -> str:
        """Changes when every document must be extracted and written again."""
        chosen = {k: v for k, v in vars(self.options).items() if v != BASELINE_OPTIONS[k]}
        chosen |= {"weights": self.weights} if self.weights else {}
        return digest_of([self.title, self.body, self.target, chosen, self.revision, self.enabled])

    @property
    def basis(self) -> tuple[str, str, str]:
        """All that terms depend on. After new lists or topics, only changed terms are written."""
        return self.digest, self.lists, self.vocabulary

    @property
    def epoch(self) -> str:
        """Work that was planned or finished in another epoch does not count."""
        serial = f"/{self.serial}" if self.serial else ""
        return f"{self.digest}/{self.scan}{serial}"

    def to_meta(self) -> dict[str, Any]:
        return {"format": FORMAT, **dataclasses.asdict(self)}


def digest_of(value: object, length: int = 8) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:length]


def from_mapping(mapping: Mapping[str, Any]) -> IndexSettings | None:
    """The settings in one index's `mappings` object, or None if it has none."""
    if not (stored := mapping.get("_meta", {}).get(META_KEY)) or "holds" in stored:
        return None
    try:
        stored = dict(stored)
        if (found := stored.pop("format")) > FORMAT:
            raise IndexerError(
                f"The index terms have format {found} and this release reads up to {FORMAT}: "
                "upgrade keyphrase-indexer."
            )
        if found == 1:
            title = names.title_field(stored["fields"], FORMAT_1_TITLES)
            stored.update(title=title, fields_given=True, topics="none")
        if stored.get("copy_of"):
            stored["copy_of"] = CopyOf(**stored["copy_of"])
        stored["options"] = Options(**BASELINE_OPTIONS | stored["options"])
        stored |= {name: tuple(value) for name, value in stored.items() if isinstance(value, list)}
        return IndexSettings(**stored)
    except (KeyError, TypeError, ValueError) as error:
        raise IndexerError(
            f"This release cannot read _meta.{META_KEY} in the mapping ({error}): "
            "upgrade keyphrase-indexer, or undo the edit if it was changed by hand."
        ) from error


@server_errors()
def save(
    client: Elasticsearch,
    index: str,
    settings: IndexSettings,
    *,
    properties: Mapping[str, Any] | None = None,
) -> None:
    """Store `settings` in a concrete index, and add any new field mappings in the same step."""
    # The server replaces `_meta` whole, so the application's own entries must be sent again.
    mapping = client.indices.get_mapping(index=index)[index]["mappings"]
    meta = {**mapping.get("_meta", {}), META_KEY: settings.to_meta()}
    client.indices.put_mapping(index=index, meta=meta, properties=properties)
