"""Boosted, faceted search over an index that has index terms."""

from indexer.search.model import BadRequest, Facet, Hit, Ranking, Request, Results
from indexer.search.searcher import Searcher

__all__ = ["BadRequest", "Facet", "Hit", "Ranking", "Request", "Results", "Searcher"]
