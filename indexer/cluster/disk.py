"""How much disk a copy will take, and whether the cluster has that much."""

import re
from collections.abc import Iterable
from dataclasses import replace

from elasticsearch import AuthorizationException, Elasticsearch

from indexer.cluster import stored
from indexer.cluster.errors import server_errors
from indexer.cluster.routes import Route
from indexer.core.errors import IndexerError

BYTES_PER_TERM = 100
"""What one keyphrase adds to a document on disk, with its share of the topics."""
UNITS = {"b": 1, "kb": 2**10, "mb": 2**20, "gb": 2**30, "tb": 2**40, "pb": 2**50}
DISK = "cluster.routing.allocation.disk."


@server_errors()
def needed(client: Elasticsearch, route: Route) -> int:
    """An estimate in bytes for the route's destination, with its replicas."""
    source = route.source
    stats = client.indices.stats(index=source.name, metric="docs,store")["_all"]
    primaries, size = stats["primaries"], stats["primaries"]["store"]["size_in_bytes"]
    if not (held := primaries["docs"]["count"]):
        return 0
    documents = stored.count(client, source)
    share = (
        documents / max(1, stored.count(client, replace(source, filter=""))) if source.filter else 1
    )
    live = size * held / (held + primaries["docs"]["deleted"])
    terms = documents * route.settings.options.top * BYTES_PER_TERM
    return int((live * share + terms) * stats["total"]["store"]["size_in_bytes"] / max(1, size))


@server_errors()
def available(client: Elasticsearch) -> int | None:
    """The bytes that data nodes can take below their high watermark. None if we may not ask."""
    try:
        nodes = client.nodes.stats(node_id="data:true", metric="fs")["nodes"].values()
        found = client.cluster.get_settings(include_defaults=True, flat_settings=True)
    except AuthorizationException:
        return None
    chosen = {**found["persistent"], **found["transient"]}
    settings = {**found["defaults"], **chosen}
    is_enforced = settings.get(f"{DISK}threshold_enabled") != "false"
    watermark = settings.get(f"{DISK}watermark.high", "90%") if is_enforced else "0b"
    headroom = settings.get(f"{DISK}watermark.high.max_headroom", "-1")
    return sum(
        max(0, disk["available_in_bytes"] - _reserve(disk["total_in_bytes"], watermark, headroom))
        for disk in (node["fs"]["total"] for node in nodes)
    )


def require_room(client: Elasticsearch, routes: Iterable[Route]) -> None:
    wanted = sum(needed(client, route) for route in routes)
    if wanted and (free := available(client)) is not None and wanted > free:
        raise IndexerError(
            f"The copy needs about {readable(wanted)} of disk, and the cluster has "
            f"{readable(free)} to spare: free some space, or add a node."
        )


def readable(size: float) -> str:
    unit = max((unit for unit in UNITS if UNITS[unit] <= max(size, 1024)), key=UNITS.__getitem__)
    return f"{size / UNITS[unit]:.1f} {unit.upper()}"


def _reserve(total: int, watermark: str, headroom: str) -> int:
    """The bytes that must stay free. A watermark is a size, a percentage or a ratio."""
    if (size := _bytes(watermark)) is not None:
        return size
    used = float(watermark[:-1]) / 100 if watermark.endswith("%") else float(watermark)
    return min(round(total * (1 - used)), _bytes(headroom) or total)


def _bytes(size: str) -> int | None:
    found = re.fullmatch(r"([\d.]+)\s*([kmgtp]?)b?", size.strip().lower())
    is_size = found and size.strip()[-1].isalpha()
    return round(float(found[1]) * UNITS[f"{found[2]}b"]) if found and is_size else None
