"""Documents as the server holds them, read and written again without changing a digit."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import simplejson
from elasticsearch import Elasticsearch
from simplejson.raw_json import RawJSON

from indexer.cluster.catalog import Index
from indexer.cluster.client import Answer
from indexer.cluster.errors import explain, server_errors

ENCODER = simplejson.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


class Stored(NamedTuple):
    id: str
    routing: str | None
    version: int
    seq_no: int
    primary_term: int
    source: Mapping[str, Any] | None
    """Decimals are kept as written. None if it was not asked for, or is not strict JSON."""

    @property
    def address(self) -> dict[str, str]:
        """Without its routing, a document looks deleted, or is written to a second shard."""
        return {"_id": self.id} | ({"routing": self.routing} if self.routing else {})


@server_errors()
def read_again(
    client: Elasticsearch, index: Index, documents: Sequence[Stored], *, source: bool
) -> list[Stored | None]:
    """Each document as it is this instant, refreshed or not. None if it has been deleted."""
    if not documents:
        return []
    found = client.mget(index=index.name, docs=[each.address for each in documents], source=source)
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
        hit.get("_source"),
    )
