"""Reading documents exactly as the server holds them, and encoding them with no digit changed."""

import json
import sys
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple
from urllib.parse import quote

import simplejson
from elasticsearch import Elasticsearch
from simplejson.raw_json import RawJSON

from indexer.cluster.catalog import Index
from indexer.cluster.client import Answer
from indexer.cluster.errors import explain, server_errors
from indexer.core.errors import Unavailable

# The server accepts JSON nested 1,000 deep, and Python's default limit stops just short of that.
sys.setrecursionlimit(max(sys.getrecursionlimit(), 5000))

ENCODER = simplejson.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


class Stored(NamedTuple):
    id: str
    routing: str | None
    version: int
    seq_no: int
    primary_term: int
    source: Mapping[str, Any]
    """Decimals are kept as written. Empty if it was not asked for."""
    is_verbatim: bool = True
    """False if the stored source is not strict JSON, and this is the server's reading of it."""

    @property
    def address(self) -> dict[str, str]:
        """Its id and routing. Without the routing, a request could go to the wrong shard."""
        return {"_id": self.id} | ({"routing": self.routing} if self.routing else {})


@server_errors()
def search(client: Elasticsearch, index: Index, body: Mapping[str, Any], **params: str) -> Any:
    """Search one index within its alias's filter, and return a whole, unaltered answer."""
    filters = [body["query"]] if "query" in body else []
    filters += [json.loads(index.filter)] if index.filter else []
    if index.setting("search.default_pipeline"):
        params["search_pipeline"] = "_none"  # It could rewrite or drop hits.
    found = client.perform_request(
        "POST",
        f"/{quote(index.name, safe='')}/_search",
        params={"allow_partial_search_results": "false", **params},
        headers={"accept": "application/json", "content-type": "application/json"},
        body={"track_total_hits": False, **body, "query": {"bool": {"filter": filters}}},
    ).body
    if found["timed_out"] or not found["_shards"]["successful"] or found["_shards"].get("failed"):
        raise Unavailable(f"A shard of {index.name} gave a partial answer.")
    return found


def count(client: Elasticsearch, index: Index) -> int:
    return int(
        search(client, index, {"size": 0, "track_total_hits": True})["hits"]["total"]["value"]
    )


@server_errors()
def refresh(client: Elasticsearch, index: Index) -> None:
    if client.indices.refresh(index=index.name)["_shards"]["failed"]:
        raise Unavailable(f"A shard of {index.name} failed to refresh.")


@server_errors()
def read_again(
    client: Elasticsearch, index: Index, documents: Sequence[Stored], *, source: bool | str
) -> list[Stored | None]:
    """Each document as it is now, refreshed or not, or None if the index does not have it.

    `source` may be a path or pattern, to read only those fields.
    """
    if not documents:
        return []
    wanted = {"_source": [source] if isinstance(source, str) else source}
    found = client.mget(index=index.name, docs=[each.address | wanted for each in documents])
    entries = (parse_exactly(found.body) if source else found.body)["docs"]
    for entry in entries:
        if "error" in entry:
            raise explain(503, entry)
    return [from_hit(entry) if entry["found"] else None for entry in entries]


def encode(value: object) -> bytes:
    # Half of a surrogate pair is legal JSON but not UTF-8, so it goes back as an escape.
    return ENCODER.encode(value).encode(errors="backslashreplace")


def survives_doubles(value: object) -> bool:
    """Whether the server can parse and print this value, as an update does, and keep it equal."""
    if isinstance(value, RawJSON):
        return Decimal(value.encoded_json) == Decimal(repr(float(value.encoded_json)))
    if isinstance(value, dict | list):
        return all(map(survives_doubles, value.values() if isinstance(value, dict) else value))
    return True


def parse_exactly(answer: Answer) -> Any:
    return simplejson.loads(answer.raw.decode(errors="surrogatepass"), parse_float=RawJSON)


def from_hit(hit: Mapping[str, Any]) -> Stored:
    return Stored(
        hit["_id"],
        hit.get("_routing"),
        hit["_version"],
        hit["_seq_no"],
        hit["_primary_term"],
        hit.get("_source", {}),
    )
