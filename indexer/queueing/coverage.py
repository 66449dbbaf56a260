"""How many of an index's documents have terms, and why some have none."""

from dataclasses import dataclass
from typing import Any

from elasticsearch import Elasticsearch

from indexer.cluster import stored, texts
from indexer.cluster.catalog import Index
from indexer.cluster.errors import InvalidRequest
from indexer.cluster.settings import IndexSettings

REASONS = 10
EXAMPLES = 10


@dataclass(frozen=True)
class ReasonCount:
    reason: str
    documents: int
    ids: list[str]
    """The ids of a few of those documents."""


@dataclass(frozen=True)
class Coverage:
    enriched: int
    """Documents with terms under the present settings. A later change of text shows as lag."""
    no_text: int
    skipped: int
    failed: int
    skipped_reasons: list[ReasonCount]
    failed_reasons: list[ReasonCount]


def coverage(client: Elasticsearch, index: Index, settings: IndexSettings) -> Coverage:
    """Count the marks in an index that holds terms, within its filter."""
    hash = f"{settings.target}.hash"
    try:
        found = _marks(client, index, settings, {"prefix": {hash: settings.digest}})
    except InvalidRequest:
        # search.allow_expensive_queries is off, so terms under older settings are counted too.
        found = _marks(client, index, settings, {"exists": {"field": hash}})
    marks = found["aggregations"]
    (skipped, why_skipped), (failed, why_failed) = (
        _reasons(marks["skipped"]),
        _reasons(marks["failed"]),
    )
    no_text = marks["no_text"]["doc_count"]
    enriched = found["hits"]["total"]["value"] - no_text - skipped - failed
    return Coverage(enriched, no_text, skipped, failed, why_skipped, why_failed)


def _marks(
    client: Elasticsearch, index: Index, settings: IndexSettings, query: dict[str, Any]
) -> Any:
    target, examples = (
        settings.target,
        {"examples": {"top_hits": {"size": EXAMPLES, "_source": False}}},
    )
    marks: dict[str, Any] = {
        kind: {"terms": {"field": f"{target}.{kind}", "size": REASONS}, "aggs": examples}
        for kind in ("skipped", "failed")
    }
    marks["no_text"] = {"filter": {"term": {f"{target}.hash": texts.fingerprint({}, settings)}}}
    return stored.search(
        client, index, {"query": query, "aggs": marks, "size": 0, "track_total_hits": True}
    )


def _reasons(terms: dict[str, Any]) -> tuple[int, list[ReasonCount]]:
    reasons = [
        ReasonCount(
            each["key"], each["doc_count"], [h["_id"] for h in each["examples"]["hits"]["hits"]]
        )
        for each in terms["buckets"]
    ]
    return sum(each.documents for each in reasons) + terms["sum_other_doc_count"], reasons
