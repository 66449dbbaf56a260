"""Phrase lists and vocabularies, kept in an index of their own because every poll reads `_meta`.

Each is stored under a digest of its content, so it never changes and can be cached.
"""

import dataclasses
import functools
from typing import Any

from elasticsearch import Elasticsearch

from indexer.cluster.catalog import fetch
from indexer.cluster.creation import create_hidden
from indexer.cluster.errors import server_errors
from indexer.cluster.settings import META_KEY, IndexSettings, digest_of
from indexer.core.errors import IndexerError
from indexer.core.options import Options

INDEX = "keyphrase-indexer-lists"
NAMES = ("blocked", "synonyms", "labels")
"""The options that are kept here."""


def content_of(options: Options) -> dict[str, Any]:
    return {name: getattr(options, name) for name in NAMES}


def id_of(content: dict[str, Any]) -> str:
    return digest_of(content, 32) if any(content.values()) else ""


@server_errors()
def store(client: Elasticsearch, id: str, content: dict[str, Any]) -> None:
    [index] = fetch(client, INDEX, ignore_unavailable=True) or [
        create_hidden(
            client,
            INDEX,
            settings={"index.number_of_shards": 1, "index.auto_expand_replicas": "0-1"},
            mappings={"enabled": False, "_meta": {META_KEY: {"holds": "lists"}}},
        )
    ]
    if not index.is_ours:
        raise IndexerError(f"Lists and topics are kept in {INDEX}, but that index is not ours.")
    client.index(index=INDEX, id=id, document=content)


@server_errors()
def find(client: Elasticsearch, id: str) -> dict[str, Any] | None:
    found: dict[str, Any] | None = (
        client.options(ignore_status=404).get(index=INDEX, id=id).get("_source")
    )
    return found


def load(client: Elasticsearch, id: str) -> dict[str, Any]:
    if (found := find(client, id)) is None:
        raise IndexerError(
            f"This index's phrase lists or vocabulary are missing from {INDEX}: run "
            "`indexer reindex` again with its --vocabulary, or its --blocked and --synonyms."
        )
    return found


def full_options(client: Elasticsearch, settings: IndexSettings) -> Options:
    """An index's extraction options, with its phrase lists."""
    return (
        _with_lists(client, settings.options, settings.lists)
        if settings.lists
        else settings.options
    )


@functools.lru_cache(maxsize=4)
def _with_lists(client: Elasticsearch, options: Options, id: str) -> Options:
    return dataclasses.replace(options, **load(client, id))
