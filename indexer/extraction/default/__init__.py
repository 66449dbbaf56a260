"""The default method: nested noun phrases, ranked on a midpoint graph that a prior steers."""

from indexer.extraction.default.candidates import index_terms
from indexer.extraction.default.ranking import rank
from indexer.extraction.default.selection import distinct
from indexer.extraction.method import Method

METHOD = Method(
    candidates=index_terms,
    rank=rank,
    choose=distinct,
    needs_vectors=lambda _: True,
    needs_static_vectors=True,
)
