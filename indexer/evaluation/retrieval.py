"""Search quality, measured on a scratch index by the same code that `indexer search` runs."""

import dataclasses
import logging
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from statistics import fmean
from typing import Any

from elasticsearch import Elasticsearch

from indexer.cluster import settings
from indexer.cluster.copies import enriched_indices
from indexer.cluster.errors import server_errors
from indexer.cluster.lists import full_options
from indexer.core.errors import IndexerError
from indexer.core.options import Options
from indexer.enrichment.choices import Choices
from indexer.enrichment.pool import LocalPool
from indexer.enrichment.reindex import reindex
from indexer.evaluation.retrieval_data import Dataset
from indexer.evaluation.retrieval_metrics import Run, by_query
from indexer.reading.records import Record, refuse
from indexer.search import RankingWeights, Searcher, SearchRequest
from indexer.sinks.ingest import ingest

log = logging.getLogger(__name__)

DEPTH = 1000
BOOSTS = (0.0, 0.05, 0.15, 0.3, 0.5, 1.0, 3.0)
SYSTEMS = {
    "baseline": RankingWeights(boost=0, topic=0, feedback=0, vector=0),
    "boosted": RankingWeights(feedback=0, vector=0),
    "default": RankingWeights(),
}


@contextmanager
def scratch_index(
    client: Elasticsearch,
    records: Iterable[Record],
    changes: Mapping[str, Any],
    pool: LocalPool | None = None,
) -> Iterator[Searcher]:
    """Search the records with their terms, in a new index and its copy. Both are then deleted."""
    name = f"indexer-evaluate-{uuid.uuid4().hex[:12]}"
    with server_errors():
        try:
            language = Options(**changes).language
            count = sum(
                1 for _ in ingest(client, name, records, language=language, on_error=refuse)
            )
            log.info("Extracting the keyphrases of %s documents.", f"{count:,}")
            choices = Choices(fields=("title", "text"), options=changes, vocabulary="none")
            reindex(client, name, choices, pool=pool)
            yield Searcher(client, name)
        finally:
            with suppress(IndexerError):  # The copy may never have been made.
                reindex(client, name, Choices(enabled=False))
            client.indices.delete(index=name, ignore_unavailable=True)


def run(
    searcher: Searcher, dataset: Dataset, ranking: RankingWeights, *, depth: int = DEPTH
) -> Run:
    # Reading ids from doc values avoids decompressing a thousand documents per query.
    ids_only = {"stored_fields": "_none_", "docvalue_fields": ["id"], "track_total_hits": False}
    found = {}
    for id, text in dataset.queries.items():
        body = searcher.dsl(SearchRequest(query=text, size=depth), ranking)
        hits = searcher.collection.search(body | ids_only)["hits"]["hits"]
        found[id] = {hit["fields"]["id"][0]: hit["_score"] for hit in hits}
    return found


def runs(searcher: Searcher, dataset: Dataset) -> dict[str, Run]:
    log.info("Running %s queries in %d ways.", f"{len(dataset.queries):,}", len(SYSTEMS))
    return {name: run(searcher, dataset, ranking) for name, ranking in SYSTEMS.items()}


def sweep(searcher: Searcher, dataset: Dataset) -> dict[float, float]:
    """The default ranking's nDCG@10 at each boost."""
    log.info("Trying %d boosts.", len(BOOSTS))
    tried = {
        boost: run(searcher, dataset, RankingWeights(boost=boost), depth=10) for boost in BOOSTS
    }
    return {b: fmean(by_query(each, dataset.judgments, "nDCG@10")) for b, each in tried.items()}


def best_boost(swept: Mapping[float, float]) -> float:
    """Return the boost with the best score. Ties go to the one nearest the default."""
    return max(swept, key=lambda boost: (swept[boost], -abs(boost - RankingWeights().boost)))


def options_of(client: Elasticsearch, index: str) -> dict[str, Any]:
    return dataclasses.asdict(full_options(client, Searcher(client, index).collection.settings))


def save_boost(client: Elasticsearch, index: str, boost: float) -> None:
    # Each index behind an alias keeps the rest of its own settings.
    for each in enriched_indices(client, index)[1]:
        if stored := each.settings:
            changed = dataclasses.replace(stored, search={**stored.search, "boost": boost})
            settings.save(client, each.name, changed)
