"""Unsupervised keyphrases as index terms for Elasticsearch and OpenSearch."""

from typing import TYPE_CHECKING, Any

from indexer.core.documents import Document, Keyphrase
from indexer.core.errors import IndexerError

if TYPE_CHECKING:
    from indexer.extraction.extractor import Extractor

__all__ = ["Document", "Extractor", "IndexerError", "Keyphrase"]


def __getattr__(name: str) -> Any:
    # Imported on demand, so that commands which never extract do not load NumPy.
    if name == "Extractor":
        from indexer.extraction.extractor import Extractor

        return Extractor
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
