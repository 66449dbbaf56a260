"""Writing documents with their index terms: to a copy, or in place."""

from elasticsearch import Elasticsearch

from indexer.cluster.routes import Route
from indexer.sinks.copy import copy_sink
from indexer.sinks.in_place import InPlaceSink
from indexer.sinks.sink import Sink


def open_sink(client: Elasticsearch, route: Route, shard: int) -> Sink:
    """The sink for the documents of one source shard."""
    return copy_sink(client, route, shard) if route.settings.copy_of else InPlaceSink(client, route)
