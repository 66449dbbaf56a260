"""Keeping a name's vocabulary in the cluster: learning it, applying edits, and learning again."""

import functools
import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from elasticsearch import Elasticsearch

from indexer.changes.feed import Shard, read_shards
from indexer.changes.reader import random_share
from indexer.cluster import lists, stored, texts
from indexer.cluster.routes import Route
from indexer.cluster.settings import IndexSettings, TopicMode, digest_of
from indexer.core.options import Options
from indexer.enrichment.router import routed
from indexer.vocabulary import Vocabulary, curation, files

log = logging.getLogger(__name__)

GROWTH, FEWEST_CHANGES = 0.1, 10
"""Topics are learnt again after changes to this share of the documents, and to at least so many."""


class TopicSettings(NamedTuple):
    """The part of the settings that all indices behind a name share."""

    topics: TopicMode
    vocabulary: str
    learnt_at: tuple[int, int, int]
    topics_from: tuple[str, float]

    @classmethod
    def of(cls, settings: IndexSettings) -> TopicSettings:
        return cls(settings.topics, settings.vocabulary, settings.learnt_at, settings.topics_from)

    def applied_to(self, settings: IndexSettings) -> IndexSettings:
        return replace(settings, **self._asdict())

    def outdates(self, settings: IndexSettings) -> bool:
        (name, made), (other_name, other_made) = self.topics_from, settings.topics_from
        return name == other_name and made > other_made

    def given_to(self, route: Route) -> Route:
        return routed(route.source, route.destination, self.applied_to(route.settings))


@functools.lru_cache(maxsize=4)
def stored_vocabulary(client: Elasticsearch, id: str) -> Vocabulary | None:
    return Vocabulary.from_json(lists.load(client, id)) if id else None


class TopicKeeper:
    def __init__(self, client: Elasticsearch, name: str) -> None:
        self.client, self._name = client, name
        self._edits_id = f"edits-{digest_of(name, 32)}"
        """The user's edits are kept under the source's name, so that they outlive any copy."""

    @staticmethod
    def is_due(routes: Sequence[Route], shards: Sequence[Shard]) -> bool:
        """Whether the sources, which have these shards, have grown or changed enough to learn."""
        settings = routes[-1].settings
        corpus, *earlier = settings.learnt_at
        grown, changed = (abs(now - then) for now, then in zip(_size(shards), earlier, strict=True))
        if not settings.copy_of:
            changed -= round(corpus * (1 + GROWTH))  # In place, most changes are our own writes.
        return settings.topics == "learn" and max(grown, changed) >= max(
            GROWTH * corpus, FEWEST_CHANGES
        )

    def shards(self, routes: Sequence[Route]) -> list[Shard]:
        return [shard for route in routes for shard in read_shards(self.client, route.source)]

    def caught_up(self, routes: Sequence[Route]) -> list[Route]:
        """Give the latest topics to any index that missed them, as a closed one does."""

        own = [route.settings for route in routes if route.settings.topics_from[0] == self._name]
        if not own:
            return list(routes)
        latest = TopicSettings.of(max(own, key=lambda settings: settings.topics_from))
        return [latest.given_to(r) if latest.outdates(r.settings) else r for r in routes]

    def chosen(
        self,
        routes: Sequence[Route],
        options: Options,
        choice: Vocabulary | Literal["learn", "none"],
    ) -> TopicSettings:
        """Act on `--vocabulary`."""
        if choice == "none":
            return self._made("none", "")
        if isinstance(choice, str):
            return self.learn(routes, options)
        choice = files.in_language(choice, options.main_language)
        if choice.is_closed:
            return self._made("closed", self._store(choice))
        settings = routes[-1].settings
        learnt = (
            TopicSettings.of(settings) if self._current(settings) else self.learn(routes, options)
        )
        current = stored_vocabulary(self.client, learnt.vocabulary) or Vocabulary(
            (), choice.language
        )
        found = lists.find(self.client, choice.edition) if choice.edition else None
        edited = curation.with_edits(
            current, choice, Vocabulary.from_json(found) if found else current
        )
        edits = Vocabulary(tuple(each for each in edited.concepts if each.edited), edited.language)
        lists.store(self.client, self._edits_id, edits.to_json())
        return self._made("learn", self._store(edited), learnt.learnt_at)

    def learn(self, routes: Sequence[Route], options: Options) -> TopicSettings:
        found = lists.find(self.client, self._edits_id)
        edits = Vocabulary.from_json(found) if found else Vocabulary((), options.main_language)
        earlier = self._current(routes[-1].settings) or edits
        incumbents = {
            earlier.key(variant) for each in earlier.concepts for variant in each.variants
        }
        counts = _counts(self.client, routes)
        size = _size(self.shards(routes))
        learnt = curation.relearnt(
            earlier, _learn(self.client, routes, counts, options, incumbents)
        )
        if learnt.concepts and learnt.id != earlier.id:
            log.info("Learnt %s topics.", f"{len(learnt.active):,}")
        return self._made("learn", self._store(learnt), (sum(counts), *size))

    def _made(
        self, mode: TopicMode, vocabulary: str, learnt_at: tuple[int, int, int] = (0, 0, 0)
    ) -> TopicSettings:
        return TopicSettings(mode, vocabulary, learnt_at, (self._name, time.time()))

    def _current(self, settings: IndexSettings) -> Vocabulary | None:
        return (
            stored_vocabulary(self.client, settings.vocabulary)
            if settings.topics == "learn"
            else None
        )

    def _store(self, vocabulary: Vocabulary) -> str:
        if not vocabulary.active:
            return ""
        lists.store(self.client, vocabulary.id, vocabulary.to_json())
        return vocabulary.id


def learn_from(client: Elasticsearch, routes: Sequence[Route], options: Options) -> Vocabulary:
    """Learn from the routes' sources, and store nothing."""
    return _learn(client, routes, _counts(client, routes), options, set())


def _size(shards: Sequence[Shard]) -> tuple[int, int]:
    return sum(shard.documents for shard in shards), sum(shard.highest + 1 for shard in shards)


def _counts(client: Elasticsearch, routes: Sequence[Route]) -> list[int]:
    for route in routes:
        stored.refresh(client, route.source)
    return [stored.count(client, route.source) for route in routes]


def _learn(
    client: Elasticsearch,
    routes: Sequence[Route],
    counts: Sequence[int],
    options: Options,
    incumbents: set[str],
) -> Vocabulary:
    from indexer.vocabulary import learning

    if sum(counts) < learning.SMALLEST_CORPUS:
        return Vocabulary((), options.main_language)
    share = learning.SAMPLE_DOCUMENTS / sum(counts)
    documents = (
        texts.document(each.source, route.settings)
        for route in routes
        for each in random_share(client, route.source, share)
    )
    return learning.learn(documents, options, incumbents=incumbents)
