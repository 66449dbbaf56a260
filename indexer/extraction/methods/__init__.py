"""Ranking methods, one file a paper. Each is a function from a `Subject` to a `Ranking`."""

from collections.abc import Callable

from indexer.extraction.methods import default, key2vec, midpoint, multipartite, sifrank, textrank
from indexer.extraction.options import Method
from indexer.extraction.ranking import Ranking, Subject

METHODS: dict[Method, Callable[[Subject], Ranking]] = {
    "default": default.rank,
    "midpoint": midpoint.rank,
    "multipartite": multipartite.rank,
    "sifrank": sifrank.rank,
    "sifrank-plus": sifrank.rank_plus,
    "key2vec": key2vec.rank,
    "textrank": textrank.rank,
}
