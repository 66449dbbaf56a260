"""A private OpenSearch and Redis on loopback, for people who have no server yet."""

from indexer.local.engine import Engine
from indexer.local.servers import OpenSearch, Redis

__all__ = ["Engine", "OpenSearch", "Redis"]
