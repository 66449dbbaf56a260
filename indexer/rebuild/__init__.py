"""Copy a live index, enrich the copy, and swap it in behind the same name."""

from indexer.rebuild.blueprint import Blueprint
from indexer.rebuild.steps import Rebuild, RebuildResult

__all__ = ["Blueprint", "Rebuild", "RebuildResult"]
