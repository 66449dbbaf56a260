"""Boosted, faceted search over an index that has index terms."""

from indexer.search.fields import OwnFields
from indexer.search.model import BadRequest, Facet, Hit, RankingWeights, Results, SearchRequest
from indexer.search.searcher import Searcher

__all__ = [
    "BadRequest",
    "Facet",
    "Hit",
    "OwnFields",
    "RankingWeights",
    "Results",
    "SearchRequest",
    "Searcher",
]
