"""Rebuilding in place: copy a live index with its terms, and swap the copy in for it."""

from indexer.rebuild.steps import Rebuild, RebuildResult

__all__ = ["Rebuild", "RebuildResult"]
