"""The write block and the alias swap, done so that any process can undo them at any moment.

A rebuild's whole state is two hidden aliases. `COPY-unfinished` marks the indices that it made, and
`COPY-paused` the index that it blocked. Both the swap and `clean_up` begin by removing the first,
which only one of them can do, so no swap ever follows the lifting of the block.
"""

import re
import time
from dataclasses import dataclass
from typing import Any, Self

from elasticsearch import Elasticsearch, NotFoundError

from indexer.cluster.catalog import Index, fetch
from indexer.cluster.creation import create_hidden
from indexer.cluster.errors import server_errors
from indexer.core.errors import IndexerError, Unavailable

SETTLE_SECONDS = 1
"""Lets requests that are under way meet the block before it is lifted."""


@dataclass(frozen=True)
class Switch:
    copy: str
    """The new index's name."""

    @property
    def unfinished(self) -> str:
        return f"{self.copy}-unfinished"

    @property
    def paused(self) -> str:
        return f"{self.copy}-paused"

    @property
    def backup(self) -> str:
        """The old index's new name, if it has to give up its own."""
        return f"{self.copy}-previous"

    @classmethod
    def new(cls, name: str) -> Self:
        """The prefix keeps the new index out of the patterns and templates that match `name`."""
        return cls(f"rebuilt-{name}-{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}")

    @classmethod
    @server_errors()
    def abandoned(cls, client: Elasticsearch, name: str, marker: str) -> list[Self]:
        """Earlier rebuilds of `name` that still have the marker `unfinished` or `paused`."""
        pattern = re.compile(rf"((?:rebuilt-)?{re.escape(name)}-\d{{8}}-\d{{6}})-{marker}")
        aliases = {a for each in _aliases(client, f"*-{marker}").values() for a in each}
        return [cls(found[1]) for found in map(pattern.fullmatch, aliases) if found]

    def create(self, client: Elasticsearch, **definition: Any) -> Index:
        index = create_hidden(client, self.copy, aliases=self._marked(), **definition)
        if self.unfinished not in index.aliases:
            raise IndexerError(f"{self.copy} exists already: run this again.")
        return index

    @server_errors()
    def block(self, client: Elasticsearch, old: str) -> None:
        """Block writes, and wait for those that are under way."""
        client.indices.update_aliases(
            actions=[{"add": {"index": old, "alias": self.paused, "is_hidden": True}}]
        )
        answer = client.indices.add_block(index=old, block="write")
        if not (answer["acknowledged"] and answer["shards_acknowledged"]):
            raise Unavailable(f"Not every shard of {old} confirmed the write block.")

    @server_errors()
    def unblock(self, client: Elasticsearch, old: str) -> None:
        client.indices.put_settings(index=old, settings={"index.blocks.write": None})

    @server_errors()
    def swap(self, client: Elasticsearch, name: str, old: str) -> None:
        """Move every alias of the blocked index `old`, and `name`, to the copy in one step."""
        aliases = dict(fetch(client, old)[0].aliases)
        aliases.pop(self.paused, None)
        actions: list[Any] = [self._claim(self.copy)]
        actions += ({"add": {"index": self.copy, "alias": a, **how}} for a, how in aliases.items())
        if name == old:
            # An alias can only take an index's name by deleting that index.
            self._clone(client, old)
            actions += [
                self._claim(self.backup),
                {"add": {"index": self.copy, "alias": name}},
                {"remove_index": {"index": old}},
            ]
        elif name in aliases:
            actions += ({"remove": {"index": old, "alias": a, "must_exist": True}} for a in aliases)
        else:
            raise IndexerError(f"{name} was moved to another index during the rebuild.")
        try:
            client.options(max_retries=0).indices.update_aliases(actions=actions)
        except NotFoundError as error:
            raise IndexerError(
                "The rebuild was called off, by a newer one or because the pause took too long."
            ) from error

    @server_errors()
    def clean_up(self, client: Elasticsearch) -> None:
        """Lift our block and, unless the swap has happened, delete what we made."""
        made = list(_aliases(client, self.unfinished))
        try:
            if made:
                client.indices.update_aliases(actions=[self._claim(index) for index in made])
        except NotFoundError:
            made = []
        for index in _aliases(client, self.paused):
            self.unblock(client, index)
            client.options(ignore_status=404).indices.delete_alias(index=index, name=self.paused)
        for index in made:
            client.indices.delete(index=index, ignore_unavailable=True)

    def _clone(self, client: Elasticsearch, old: str) -> None:
        answer = client.indices.clone(
            index=old,
            target=self.backup,
            aliases=self._marked(),
            settings={"index.blocks.write": None, "index.hidden": True},
        )
        if not answer["shards_acknowledged"]:
            raise Unavailable(f"The clone that would keep {old} did not start in time.")

    def _marked(self) -> dict[str, Any]:
        return {self.unfinished: {"is_hidden": True}}

    def _claim(self, index: str) -> dict[str, Any]:
        return {"remove": {"index": index, "alias": self.unfinished, "must_exist": True}}


def _aliases(client: Elasticsearch, pattern: str) -> dict[str, list[str]]:
    """The aliases of each index that a pattern finds. The alias calls could leave some out."""
    found = fetch(client, pattern, expand_wildcards="all", ignore_unavailable=True)
    return {index.name: list(index.aliases) for index in found}
