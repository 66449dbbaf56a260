"""Finding the copy that belongs to a name. Only the copy records that: sources are only read."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from elasticsearch import Elasticsearch

from indexer.cluster.catalog import Index, describe, fetch
from indexer.cluster.errors import Forbidden, MissingIndex, server_errors
from indexer.cluster.settings import META_KEY, CopyOf, digest_of
from indexer.core.errors import IndexerError

PREFIX = "enriched-"
ILLEGAL_CHARACTERS = re.compile(r'[\\/*?"<>|,#:\s]+')
MAX_NAME_BYTES = 200


class Link(NamedTuple):
    """A source's name and its copy's name. The copy may not exist yet."""

    name: str
    alias: str
    chosen_at: float = 0
    """When `--into` last named this copy, or 0."""


@dataclass(frozen=True)
class CopyIndex:
    index: Index
    of: CopyOf

    @property
    def is_published(self) -> bool:
        return self.of.alias in self.index.aliases

    @property
    def is_unfinished_rebuild(self) -> bool:
        return bool(self.of.rebuilt_at) and not self.is_published


def default_alias(name: str) -> str:
    """`enriched-NAME`. A name that had to be made legal gets a digest, to keep it distinct."""
    legal = ILLEGAL_CHARACTERS.sub("-", name.lower()).encode()[: MAX_NAME_BYTES - 20]
    if legal == name.encode():
        return PREFIX + name
    stem = legal.decode(errors="ignore").strip("-_.") or "all"
    return f"{PREFIX}{stem}-{digest_of(name, 6)}"


def all_links(client: Elasticsearch) -> list[Link]:
    """Every copy that this account can see, with the one chosen last at the end."""
    kept = [
        f"*.mappings._meta.{META_KEY}.{key}"
        for key in ("copy_of.name", "copy_of.alias", "chosen_at")
    ]
    found = {}
    # OpenSearch refuses a pattern that matches any index which the account may not see.
    for pattern in ("*", f"{PREFIX}*"):
        with suppress(Forbidden), server_errors():
            found = client.indices.get_mapping(
                index=pattern, expand_wildcards="all", filter_path=kept
            ).body
            break
    stored = (each["mappings"]["_meta"][META_KEY] for each in found.values())
    links = {
        Link(each["copy_of"]["name"], each["copy_of"]["alias"], each["chosen_at"])
        for each in stored
        if each.get("copy_of", {}).get("alias")
    }
    return sorted(links, key=lambda link: (link.chosen_at, link.alias))


def find_link(client: Elasticsearch, name: str, into: str | None = None) -> Link:
    """The link for a source's name or a copy's. `into` chooses the copy's name."""
    links = all_links(client)
    if own := [link for link in links if link.alias == name]:
        name, into = own[-1].name, into or name
    if into is not None:
        _require_legal(into)
    known = [link for link in links if link.name == name and into in (None, link.alias)]
    return known[-1] if known else Link(name, into or default_alias(name))


def copy_indices(client: Elasticsearch, link: Link) -> list[CopyIndex]:
    """The indices of a copy, oldest first. Raises if anything else has taken the copy's name."""
    names = f"{link.alias},{link.alias}-*"
    found = []
    for index in fetch(client, names, ignore_unavailable=True, expand_wildcards="all"):
        of = index.settings.copy_of if index.is_ours and index.settings else None
        if of and (of.name, of.alias) == (link.name, link.alias):
            found.append(CopyIndex(index, of))
        elif link.alias in (index.name, index.data_stream, *index.aliases):
            what = f"is the copy of {of.name}" if of else "exists and is not ours"
            raise IndexerError(f"{link.alias} {what}: choose another name with --into.")
    return found


def written_in_place(sources: Sequence[Index], link: Link) -> list[Index]:
    """The sources that were put in place, unless `--into` has chosen a copy since."""
    names = {
        # An index from format 1 lists no names, and is in place under any.
        index.name: settings.in_place_for or (index.name,)
        for index in sources
        if (settings := index.in_place_settings) and settings.chosen_at >= link.chosen_at
    }
    if any(link.name in each for each in names.values()):
        return list(sources)
    return [index for index in sources if index.name in names.get(index.name, ())]


def enriched_indices(client: Elasticsearch, name: str) -> tuple[str, list[Index]]:
    """The name under which the documents of `name` can be searched with terms, and its indices."""
    try:
        sources = describe(client, name)
    except MissingIndex, Forbidden:
        if found := _copy(client, find_link(client, name)):
            return found
        raise
    if all(index.is_ours for index in sources):
        return name, sources
    link = find_link(client, name)
    is_in_place = len(written_in_place(sources, link)) == len(sources)
    return (not is_in_place and _copy(client, link)) or (name, sources)


def _copy(client: Elasticsearch, link: Link) -> tuple[str, list[Index]] | None:
    indices = [each.index for each in copy_indices(client, link) if each.is_published]
    return (link.alias, indices) if indices else None


def _require_legal(alias: str) -> None:
    is_plain = alias == alias.lower() and not ILLEGAL_CHARACTERS.search(alias)
    if not (is_plain and alias[:1].isalnum() and len(alias.encode()) <= MAX_NAME_BYTES):
        raise IndexerError(
            f"--into {alias!r} is not a legal name: use lower-case letters, digits and hyphens."
        )
