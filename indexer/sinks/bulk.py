"""Bulk requests that are bounded in size, run no pipeline, and never create their index."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from elasticsearch import ApiError, Elasticsearch

from indexer.cluster import stored
from indexer.cluster.errors import explain, server_errors
from indexer.core.batching import batched

Item = dict[str, Any]
"""The server's answer to one action."""

REQUEST_BYTES = 4_000_000
SECONDS_ON_SERVER = 5
"""How long the server may hold a request while it waits for a shard."""

# A server creates a missing index for a bulk request, unless any one action requires the name to be
# an alias. This action does, and always fails, so a deleted index stays deleted.
NEVER_CREATE = (
    b'{"index":{"_id":"-","routing":"-","require_alias":true,'
    b'"if_seq_no":0,"if_primary_term":9007199254740991}}\n{}'
)


def action(*lines: object) -> bytes:
    return b"\n".join(map(stored.encode, lines))


def requests[T](actions: Iterable[tuple[T, bytes]]) -> Iterator[list[tuple[T, bytes]]]:
    """Group actions, each with whatever it stands for, into requests of bounded size."""
    return batched(actions, max_size=REQUEST_BYTES, size_of=lambda each: len(each[1]))


@server_errors()
def send(client: Elasticsearch, index: str, actions: Sequence[bytes]) -> list[Item]:
    """Send one request. Overload, and an action that is too large, come back as failed items."""
    if not actions:
        return []
    try:
        # The transport must not send it again, as the caller checks the documents before each try.
        answer = client.options(max_retries=0).bulk(
            index=index,
            operations=[*actions, NEVER_CREATE],  # type: ignore[list-item]
            pipeline="_none",
            timeout=f"{SECONDS_ON_SERVER}s",
            filter_path="items.*.status,items.*.result,items.*._seq_no,"
            "items.*._primary_term,items.*.error",
        )
    except ApiError as error:
        if error.status_code == 413 and (half := len(actions) // 2):
            return send(client, index, actions[:half]) + send(client, index, actions[half:])
        if error.status_code in (413, 429):
            return [{"status": error.status_code, "error": str(error)}] * len(actions)
        raise
    return [next(iter(item.values())) for item in answer["items"][: len(actions)]]


def delete(client: Elasticsearch, index: str, targets: Iterable[dict[str, Any]]) -> list[Item]:
    """Delete by address and version. A conflict is returned, and any other failure is raised."""
    items = send(client, index, [action({"delete": each}) for each in targets])
    for item in items:
        if "error" in item and item["status"] != 409:
            raise explain(item["status"], item)
    return items
