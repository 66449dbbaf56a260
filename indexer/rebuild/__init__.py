"""Copy a live index, enrich the copy, and swap it in behind the same name."""

from indexer.rebuild.steps import Rebuild, RebuildResult
from indexer.sinks.definition import Definition

__all__ = ["Definition", "Rebuild", "RebuildResult"]
