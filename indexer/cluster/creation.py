"""Creating an index exactly as defined, with nothing added by the cluster's index templates."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from elasticsearch import AuthorizationException, BadRequestError, Elasticsearch, NotFoundError

from indexer.cluster.catalog import Index, fetch
from indexer.cluster.errors import Forbidden, server_errors

HIGHEST_PRIORITY = 2**31 - 1
ACTIVE_SETTINGS = (
    "index.default_pipeline",
    "index.final_pipeline",
    "index.search.default_pipeline",
    "index.lifecycle.",
    "index.plugins.index_state_management.",
    "index.blocks.",
)
"""Prefixes of the settings that act on an index's documents or on the index itself."""


@server_errors()
def create_hidden(
    client: Elasticsearch,
    name: str,
    *,
    settings: Mapping[str, Any],
    mappings: Mapping[str, Any],
    aliases: Mapping[str, Any] | None = None,
) -> Index:
    """Create a hidden index, or return the one of that name if another process was first.

    Only the template with the highest priority applies, so an empty one for this name keeps the
    others off. An account that may not manage templates relies on the index being hidden, which
    keeps off those that match every name, and checks the result.
    """
    shielded = False
    with suppress(AuthorizationException):
        client.indices.put_index_template(
            name=name, index_patterns=[name], priority=HIGHEST_PRIORITY
        )
        shielded = True
    try:
        client.indices.create(
            index=name,
            settings={**settings, "index.hidden": True},
            mappings=mappings,
            aliases=aliases,
        )
    except BadRequestError as error:
        if error.error != "resource_already_exists_exception":
            raise
        return fetch(client, name)[0]
    finally:
        if shielded:
            with suppress(NotFoundError):
                client.indices.delete_index_template(name=name)
    [index] = fetch(client, name)
    # Another process may have published it already, which unhides it and then gives it aliases.
    is_published = index.setting("hidden") != "true"
    added = [
        *(() if is_published else index.aliases.keys() - set(aliases or ())),
        *(k for k in index.server_settings if k.startswith(ACTIVE_SETTINGS) and k not in settings),
        *({"_source"} & index.mapping.keys() - mappings.keys()),
    ]
    if added:
        client.indices.delete(index=name)
        raise Forbidden(
            f"An index template gives {name} {', '.join(added)}. Narrow its index_patterns, "
            "or give this account the cluster privilege manage_index_templates."
        )
    return index
