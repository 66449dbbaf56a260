"""A plan of where each index behind a name goes, and the changes to the cluster that it needs."""

import dataclasses
import logging
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from elasticsearch import Elasticsearch

from indexer.cluster.catalog import Index, fetch
from indexer.cluster.copies import CopyIndex, Link, copy_indices
from indexer.cluster.creation import create_hidden
from indexer.cluster.errors import Outdated, server_errors
from indexer.cluster.routes import Route
from indexer.cluster.settings import CopyOf, save
from indexer.cluster.terms import terms_properties
from indexer.core.errors import IndexerError, Unavailable
from indexer.enrichment.progress import ProgressFile
from indexer.sinks import layout

log = logging.getLogger(__name__)


class Closed(Unavailable):
    """A source index is closed. Its copy stays as it is."""


@dataclass
class Plan:
    link: Link
    routes: list[Route] = field(default_factory=list)
    """Oldest source first. A destination that is still to be created has no UUID."""
    obsolete: list[CopyIndex] = field(default_factory=list)
    """Indices of the copy whose source has gone, or that a new one is to replace."""
    faults: dict[str, IndexerError] = field(default_factory=dict)
    """By source index, why it cannot be followed just now."""
    is_emptied: bool = False
    """Whether the copy has no source left to follow, so an empty index must keep its name."""

    @property
    def unpublished(self) -> list[Route]:
        return [route for route in self.routes if not route.is_published]

    def raise_faults(self, *, has_others: bool, note: str = "") -> None:
        """Raise the faults as one error. If other indices were fine, `note` is added to it."""
        errors = []
        for error in self.faults.values():
            # Searches leave a closed index out, so among others it is no reason to fail.
            if has_others and isinstance(error, Closed):
                log.warning("%s", error)
            else:
                errors.append(error)
        if len(errors) == 1 and not has_others:
            raise errors[0]
        if errors:
            raise IndexerError("\n".join([*map(str, errors), note if has_others else ""]).strip())


def set_up(client: Elasticsearch, route: Route) -> Route:
    """Create the route's destination, or store its new settings there."""
    index, settings = route.destination, route.settings
    if not index.uuid:
        index = layout.copy_index(route.source, settings)
        created = create_hidden(
            client, index.name, settings=index.server_settings, mappings=index.mapping
        )
        if created.settings != settings:
            raise Outdated(f"Another process has just created {index.name}: run this again.")
        return Route(route.source, created, settings)
    if index.settings != settings or not index.holds_terms(settings.target):
        # Learning topics takes a while, and another process may have stored settings meanwhile.
        now = fetch(client, index.name)[0]
        if (now.uuid, now.settings) != (index.uuid, index.settings):
            raise Outdated(f"Another process has just changed {index.name}: run this again.")
        save(client, index.name, settings, properties=_new_fields(route))
    return route


@server_errors()
def publish(client: Elasticsearch, plan: Plan, filled: Collection[str] = ()) -> None:
    """In one step, put new indices behind the copy's name and delete the obsolete ones.

    An index that searches can see stays until all new ones are among the `filled`.
    """
    new, obsolete = [route.destination for route in plan.unpublished], plan.obsolete
    is_replacing = any(each.is_published and each.of.uuid for each in obsolete)
    if is_replacing and any(index.name not in filled for index in new):
        new, obsolete = [], [each for each in obsolete if not each.is_published]
    elif plan.is_emptied and obsolete:
        new = [_placeholder(client, obsolete[-1])]
    if not (new or obsolete):
        return
    # Aliases that the user has given to the copy's indices carry over.
    aliases = {name: how for each in obsolete for name, how in each.index.aliases.items()}
    actions: list[Any] = [{"remove_index": {"index": each.index.name}} for each in obsolete]
    for index in new:
        client.indices.put_settings(index=index.name, settings={"index.hidden": None})
        actions += (
            {"add": {"index": index.name, "alias": name, **how}}
            for name, how in {**aliases, plan.link.alias: {}}.items()
        )
    client.indices.update_aliases(actions=actions)
    for each in obsolete:
        ProgressFile.discard(each.index.uuid)
    if names := [each.index.name for each in obsolete if each.of.uuid]:
        log.info("Deleted %s, of the copy %s.", ", ".join(names), plan.link.alias)
    plan.routes = [
        _published(route, plan.link) if route.destination in new else route for route in plan.routes
    ]
    plan.obsolete = [each for each in plan.obsolete if each not in obsolete]


@server_errors()
def discard_unfinished(client: Elasticsearch, plan: Plan) -> None:
    """Delete the indices that this plan's rebuild made, unless they have been published."""
    made = {route.destination.uuid for route in plan.unpublished}
    for each in copy_indices(client, plan.link) if made else ():
        if each.is_unfinished_rebuild and each.index.uuid in made:
            client.indices.delete(index=each.index.name, ignore_unavailable=True)
            ProgressFile.discard(each.index.uuid)


def _published(route: Route, link: Link) -> Route:
    return dataclasses.replace(
        route, destination=dataclasses.replace(route.destination, aliases={link.alias: {}})
    )


def _placeholder(client: Elasticsearch, last: CopyIndex) -> Index:
    """An empty index, which keeps the copy's name searchable and its settings known."""
    assert last.index.settings
    of = CopyOf(name=last.of.name, alias=last.of.alias, definition=last.of.definition)
    index = layout.copy_index(last.index, dataclasses.replace(last.index.settings, copy_of=of))
    return create_hidden(client, index.name, settings=index.server_settings, mappings=index.mapping)


def _new_fields(route: Route) -> dict[str, Any] | None:
    """The mapping of the terms, or of those parts that an earlier format lacked."""
    index, target = route.destination, route.settings.target
    if route.settings.copy_of:
        return None  # It follows its source's mapping, and ours with it.
    properties = wanted = terms_properties(
        target, route.settings.options.main_language, in_copy=False
    )
    for name in target.split("."):
        wanted = wanted[name]["properties"]
    if index.holds_terms(target):
        analyzer = index.fields[f"{target}.phrase"].get("analyzer")
        if analyzer != wanted.pop("phrase")["analyzer"]:
            log.warning(
                "%s.phrase keeps its %s analyzer, which an open index cannot change. "
                "To match the language, --remove the terms and choose another --target.",
                *(target, analyzer),
            )
    return properties
