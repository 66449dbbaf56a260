"""Running the application: which indices, on which socket, for which host names."""

import ipaddress
import socket
import sys
from collections.abc import Sequence

import uvicorn
from elasticsearch import Elasticsearch

from indexer.cluster import settings
from indexer.cluster.catalog import is_pattern
from indexer.cluster.copies import all_links
from indexer.cluster.errors import server_errors
from indexer.core.errors import IndexerError
from indexer.search import OwnFields, Searcher
from indexer.search.collection import NotEnriched
from indexer.web.app import create_app

MAX_REQUEST = 1_000_000
"""The most bytes in a request's line and headers. A pasted document fits as the query."""


def serve(
    client: Elasticsearch,
    indices: Sequence[str],
    *,
    host: str,
    port: int,
    own: OwnFields,
    timeout: float,
) -> None:
    private = _is_loopback(host)
    if not (indices or private):
        raise IndexerError(f"Others may reach {host}: name the indices to serve there.")
    indices, mapped = indices or _enriched(client), []
    for index in indices:
        try:
            (searcher := Searcher(client, index)).load()
            mapped.append(searcher.collection.mapped)
        except NotEnriched as error:
            print(error, file=sys.stderr)  # It is served as soon as it has some.
    if len(mapped) == len(indices):
        own.require_known(mapped)
    shown = f"[{host}]" if ":" in host else host
    # A web page can point its own domain at loopback, but it cannot forge the Host header.
    hosts = ["localhost", "127.0.0.1", shown] if private else ["*"]
    config = uvicorn.Config(
        create_app(client, indices, hosts=hosts, own=own, timeout=timeout),
        log_level="warning",
        http="h11",
        h11_max_incomplete_event_size=MAX_REQUEST,
    )
    with _listening(host, port) as listener:
        url = f"http://{shown}:{listener.getsockname()[1]}"
        print(f"Serving {', '.join(indices)} at {url}", file=sys.stderr)
        uvicorn.Server(config).run([listener])


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _listening(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise IndexerError(
            f"Cannot listen on {host}:{port} ({error.strerror}): choose another --host or --port."
        ) from error
    # Connections inherit this. Without it, each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@server_errors()
def _enriched(client: Elasticsearch) -> list[str]:
    """The name of each copy's source, and of each index that has its terms in place."""
    only = [f"*.mappings._meta.{settings.META_KEY}.{key}" for key in ("format", "copy_of.name")]
    found = client.indices.get_mapping(filter_path=only).body
    in_place = (
        k for k, v in found.items() if "copy_of" not in v["mappings"]["_meta"][settings.META_KEY]
    )
    copied = (link.alias if is_pattern(link.name) else link.name for link in all_links(client))
    if not (names := sorted({*in_place, *copied})):
        raise IndexerError("No index has index terms yet: run `indexer reindex INDEX`.")
    return names
