"""Deciding, for one source index, where its terms go and under which settings."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from elasticsearch import Elasticsearch

from indexer.changes import reader
from indexer.changes.feed import read_shards
from indexer.cluster.catalog import Index
from indexer.cluster.copies import CopyIndex, Link
from indexer.cluster.routes import Route
from indexer.cluster.settings import CopyOf, IndexSettings
from indexer.cluster.stored import Stored
from indexer.enrichment import fields, language
from indexer.enrichment.choices import Choices, SettingsMerger
from indexer.enrichment.plans import Closed
from indexer.sinks import layout, safety


class Request(NamedTuple):
    source: Index
    choices: Choices
    sibling: IndexSettings | None
    """The newest settings under the same name, which a source without its own takes."""
    rechecks: bool
    """Whether to check again what a sample of the documents has decided."""


class Router:
    """Works out each source's route. It reads from the cluster, and writes nothing."""

    def __init__(
        self, client: Elasticsearch, link: Link, merger: SettingsMerger, *, now: float
    ) -> None:
        self.client, self.link, self.merger, self._now = client, link, merger, now
        self.histories: dict[str, list[str]] = {}
        """By the source's UUID, as last read."""
        self._samples: dict[str, list[Stored]] = {}

    def to_copy(self, request: Request, own: Sequence[CopyIndex]) -> Route:
        """`own` are the copy's indices that follow this source."""
        source, choices = request.source, request.choices
        safety.require_readable(source)
        stored = own[-1].index.settings if own else None
        settings = self._settings(request, stored, source.in_place_settings)
        earlier = settings.copy_of or CopyOf(name="", alias="")
        if source.uuid not in self.histories:
            self.histories[source.uuid] = [s.history for s in read_shards(self.client, source)]
        histories = self.histories[source.uuid]
        of = CopyOf(
            name=self.link.name,
            alias=self.link.alias,
            index=source.name,
            uuid=source.uuid,
            histories=histories,
            lineage=layout.lineage(source, histories, settings),
            definition=vars(choices.definition) if choices.definition else earlier.definition,
            rebuilt_at=self._now if choices.rebuild else 0,
        )
        fitting = [
            c for c in own if c.of.lineage == of.lineage and c.of.rebuilt_at >= of.rebuilt_at
        ]
        settings = replace(
            settings,
            copy_of=fitting[-1].of if fitting else of,
            enabled=True,
            versions=None,
            internal_versions=False,
            in_place_for=(),
            chosen_at=max(self.link.chosen_at, stored.chosen_at if stored else 0),
        )
        if fitting:
            return routed(source, fitting[-1].index, settings)
        safety.require_free_target(source, settings.target, self.sample(source))
        layout.require_passive(destination := layout.copy_index(source, settings))
        return Route(source, destination, settings)

    def in_place(self, request: Request, stored: IndexSettings | None) -> Route:
        source, choices = request.source, request.choices
        settings = replace(self._settings(request, stored), copy_of=None)
        if stored and stored.enabled and settings.target != stored.target:
            raise safety.Refused(
                f"The terms are in {stored.target!r}, where they would go stale: "
                "take them out with --remove before choosing another --target."
            )
        versions = choices.versions or settings.versions
        if not (versions or stored):
            raise safety.Refused(
                "--in-place needs --versions: external if your application sets document versions, "
                "and internal if the server does."
            )
        if not stored or (choices.in_place and choices.enabled is not False):
            names = (stored.in_place_for or (source.name,)) if stored else ()
            names += (self.link.name,) if source.filter else (self.link.name, source.name)
            is_chosen = stored and stored.chosen_at >= self.link.chosen_at
            settings = replace(
                settings,
                versions=versions,
                in_place_for=tuple(dict.fromkeys(names)),
                chosen_at=stored.chosen_at if stored and is_chosen else time.time(),
            )
        if settings != source.settings or request.rechecks:
            safety.require_safe_in_place(source, settings, self.sample(source))
            safety.require_whole_view(self.client, source)
        return routed(source, source, settings)

    def sample(self, source: Index) -> list[Stored]:
        """Only the latest sample is kept, so that memory does not grow with the indices."""
        if source.uuid not in self._samples:
            self._samples = {source.uuid: reader.sample(self.client, source)}
        return self._samples[source.uuid]

    def forget_samples(self) -> None:
        self._samples = {}

    def _settings(
        self, request: Request, stored: IndexSettings | None, inherited: IndexSettings | None = None
    ) -> IndexSettings:
        source = request.source
        if source.is_closed:
            raise Closed(f"{source.name} is closed: open it to have it enriched.")
        base = stored or inherited or request.sibling or IndexSettings()
        has_main_language = bool(base.fields) and base.options.language == "auto"
        if not (stored or inherited or base.fields_given):
            base = base.with_fields((), given=False)
        settings = self.merger.merge(base, request.choices)
        is_new = not stored or not settings.fields or set(settings.fields) != set(stored.fields)
        if is_new:
            settings = fields.choose(source, settings, self.sample(source))
        if settings.options.language == "auto" and (is_new or request.rechecks):
            settings = language.choose(
                self.client, source, settings, is_first=not has_main_language
            )
        return self.merger.settled(settings, base, request.choices)


def routed(source: Index, destination: Index, settings: IndexSettings) -> Route:
    """A route whose serial number is raised if the destination's terms rest on other settings."""
    held = destination.settings
    serial = held.serial + (held.basis != settings.basis) if held else settings.serial
    return Route(source, destination, replace(settings, serial=serial))
