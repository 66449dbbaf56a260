"""Ranking methods, one file a paper. Each is a function from a `Subject` to a `Ranking`."""

from collections.abc import Callable

from indexer.core.options import Method
from indexer.extraction.default import ranking
from indexer.extraction.method import Ranking, Subject
from indexer.extraction.papers import key2vec, midpoint, multipartite, sifrank, textrank

METHODS: dict[Method, Callable[[Subject], Ranking]] = {
    "default": ranking.rank,
    "midpoint": midpoint.rank,
    "multipartite": multipartite.rank,
    "sifrank": sifrank.rank,
    "sifrank-plus": sifrank.rank_plus,
    "key2vec": key2vec.rank,
    "textrank": textrank.rank,
}
