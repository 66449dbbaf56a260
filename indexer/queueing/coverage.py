"""How many of an index's documents have terms, and why some have none."""

from dataclasses import dataclass
from typing import Any

from elasticsearch import BadRequestError, Elasticsearch

from indexer.cluster.catalog import Index
from indexer.cluster.errors import server_errors

REASONS = 10
EXAMPLES = 10


@dataclass(frozen=True)
class ReasonCount:
    reason: str
    documents: int
    ids: list[str]
    """A few of them."""


@dataclass(frozen=True)
class Coverage:
    documents: int
    enriched: int
    """Under the present settings. A text that has changed since shows as lag instead."""
    skipped: int
    failed: int
    skipped_reasons: list[ReasonCount]
    failed_reasons: list[ReasonCount]


@server_errors()
def coverage(client: Elasticsearch, index: Index) -> Coverage:
    client.indices.refresh(index=index.name)
    documents = client.count(index=index.name)["count"]
    if not (settings := index.settings):
        return Coverage(documents, 0, 0, 0, [], [])
    hash = f"{settings.target}.hash"
    try:
        found = _marks(client, index, settings.target, {"prefix": {hash: settings.digest}})
    except BadRequestError:  # With search.allow_expensive_queries off, any settings must do.
        found = _marks(client, index, settings.target, {"exists": {"field": hash}})
    (skipped, why_skipped), (failed, why_failed) = (
        _reasons(found["aggregations"][kind]) for kind in ("skipped", "failed")
    )
    enriched = found["hits"]["total"]["value"] - skipped - failed
    return Coverage(documents, enriched, skipped, failed, why_skipped, why_failed)


def _marks(client: Elasticsearch, index: Index, target: str, query: dict[str, Any]) -> Any:
    examples = {"examples": {"top_hits": {"size": EXAMPLES, "_source": False}}}
    reasons = {
        kind: {"terms": {"field": f"{target}.{kind}", "size": REASONS}, "aggs": examples}
        for kind in ("skipped", "failed")
    }
    return client.search(index=index.name, query=query, aggs=reasons, size=0, track_total_hits=True)


def _reasons(terms: dict[str, Any]) -> tuple[int, list[ReasonCount]]:
    reasons = [
        ReasonCount(
            each["key"], each["doc_count"], [h["_id"] for h in each["examples"]["hits"]["hits"]]
        )
        for each in terms["buckets"]
    ]
    return sum(each.documents for each in reasons) + terms["sum_other_doc_count"], reasons
