"""The read-only HTTP API and the search page."""

from indexer.web.app import create_app
from indexer.web.server import serve

__all__ = ["create_app", "serve"]
