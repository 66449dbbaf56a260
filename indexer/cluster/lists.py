"""Blocked phrases and synonyms, kept in an index of their own because every poll reads `_meta`.

A set of lists is stored under a digest of its content, so it never changes and can be cached.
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
NAMES = ("blocked", "synonyms")
"""The options that are kept here."""


def content_of(options: Options) -> dict[str, Any]:
    return {name: getattr(options, name) for name in NAMES}


def id_of(content: dict[str, Any]) -> str:
    return digest_of(content, 32) if any(content.values()) else ""


@server_errors()
def store(client: Elasticsearch, content: dict[str, Any]) -> None:
    found = fetch(client, INDEX, ignore_unavailable=True)
    index = (
        found[0]
        if found
        else create_hidden(
            client,
            INDEX,
            settings={"index.number_of_shards": 1, "index.auto_expand_replicas": "0-1"},
            mappings={"enabled": False, "_meta": {META_KEY: {"holds": "lists"}}},
        )
    )
    if not index.is_ours:
        raise IndexerError(f"Phrase lists are kept in {INDEX}, but that index is not ours.")
    client.index(index=INDEX, id=id_of(content), document=content)


def full_options(client: Elasticsearch, settings: IndexSettings) -> Options:
    """An index's extraction options, with its blocked phrases and synonyms."""
    return (
        _with_lists(client, settings.options, settings.lists)
        if settings.lists
        else settings.options
    )


@functools.lru_cache(maxsize=4)
@server_errors()
def _with_lists(client: Elasticsearch, options: Options, id: str) -> Options:
    found = client.options(ignore_status=404).get(index=INDEX, id=id)
    if "_source" not in found:
        raise IndexerError(
            f"This index's phrase lists are missing from {INDEX}: "
            "run `indexer reindex` with --blocked and --synonyms again."
        )
    return dataclasses.replace(options, **found["_source"])
