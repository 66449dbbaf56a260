"""A route: one source index, and the index that its documents go to with their terms."""

from dataclasses import dataclass, replace

from elasticsearch import Elasticsearch

from indexer.cluster.catalog import Index, fetch
from indexer.cluster.errors import Outdated
from indexer.cluster.settings import IndexSettings, digest_of


@dataclass(frozen=True)
class Route:
    source: Index
    destination: Index
    """An index of the copy or, in place, the source itself. It holds the settings."""
    settings: IndexSettings

    @property
    def key(self) -> str:
        return progress_key(self.destination.uuid, self.source.filter)

    @property
    def is_new(self) -> bool:
        """Whether the destination has yet to be created."""
        return not self.destination.uuid

    @property
    def is_published(self) -> bool:
        """Whether searches see the destination. A replacement is filled before they do."""
        copy_of = self.settings.copy_of
        return not copy_of or copy_of.alias in self.destination.aliases


def progress_key(destination_uuid: str, filter: str) -> str:
    """What progress is stored under. Each filter has its own, as it sees other documents."""
    return f"{destination_uuid}-{digest_of(filter)}" if filter else destination_uuid


def load_route(client: Elasticsearch, name: str, uuid: str, epoch: str, filter: str) -> Route:
    """The route into the index `name`, provided that it is the one that work was planned for."""
    source = destination = fetch(client, name)[0]
    settings = destination.settings
    if destination.uuid != uuid or not settings or settings.epoch != epoch:
        raise Outdated(f"{name} or its settings changed during the run: run it again.")
    if copy_of := settings.copy_of:
        source = fetch(client, copy_of.index)[0]
        if source.uuid != copy_of.uuid:
            raise Outdated(f"{copy_of.index} was replaced during the run: run it again.")
    return Route(replace(source, filter=filter), destination, settings)


def reloaded(client: Elasticsearch, route: Route) -> Route:
    """The same route as the server describes it now. Raises `Outdated` if it was replaced."""
    index = route.destination
    return load_route(client, index.name, index.uuid, route.settings.epoch, route.source.filter)
