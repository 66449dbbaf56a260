"""What the user asked for, and how that changes an index's stored settings."""

import dataclasses
import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from elasticsearch import Elasticsearch

from indexer.cluster import lists
from indexer.cluster.settings import IndexSettings, Versions
from indexer.core.errors import IndexerError
from indexer.core.options import REVISION, Options
from indexer.sinks.definition import Definition

if TYPE_CHECKING:
    from indexer.vocabulary import Vocabulary

TARGET = re.compile(r"[A-Za-z][\w-]*(\.[A-Za-z][\w-]*)*")


@dataclass(frozen=True, kw_only=True)
class Choices:
    """Anything that is not given keeps its stored value, or else its default."""

    fields: Sequence[str] | None = None
    target: str | None = None
    options: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    """Fields of `Options`."""
    vocabulary: Vocabulary | Literal["learn", "none"] | None = None
    into: str | None = None
    in_place: bool = False
    versions: Versions | None = None
    enabled: bool | None = True
    """False deletes the copy, or removes terms that are in place. None keeps the stored value."""
    rescan: bool = False
    internal_versions: bool = False
    rebuild: bool = False
    definition: Definition | None = None

    def __post_init__(self) -> None:
        if self.target is not None and not TARGET.fullmatch(self.target):
            raise IndexerError(
                f"--target {self.target!r} must be a field name, such as index_terms or meta.terms."
            )
        if self.in_place and self.into is not None:
            raise IndexerError("--into names a copy, so it cannot be combined with --in-place.")
        if self.versions and not self.in_place:
            raise IndexerError("--versions needs --in-place: a copy leaves your versions alone.")


KEEP = Choices(enabled=None)


class SettingsMerger:
    """Applies choices to stored settings, and holds new phrase lists until they are stored."""

    def __init__(self, client: Elasticsearch) -> None:
        self.client = client
        self._new_lists: dict[str, dict[str, Any]] = {}

    def merge(self, stored: IndexSettings, choices: Choices) -> IndexSettings:
        given = dict(choices.options)
        new_lists = {name: given.pop(name) for name in lists.NAMES if name in given}
        settings = dataclasses.replace(
            stored.with_fields(choices.fields) if choices.fields else stored,
            target=choices.target or stored.target,
            options=dataclasses.replace(stored.options, **given),
            revision=max(stored.revision, REVISION),
            enabled=stored.enabled if choices.enabled is None else choices.enabled,
            scan=stored.scan + choices.rescan,
            internal_versions=stored.internal_versions or choices.internal_versions,
        )
        has_format_1_lists = any(lists.content_of(settings.options).values())
        if new_lists or has_format_1_lists:
            settings = self._with_lists(settings, new_lists)
        return settings

    @staticmethod
    def settled(settings: IndexSettings, stored: IndexSettings, choices: Choices) -> IndexSettings:
        """Bring up to date what follows from the other settings, once those are final."""
        if _corpus(settings) != _corpus(stored):
            settings = dataclasses.replace(settings, learnt_at=(0, 0, 0))
        models = _models(settings.options)
        is_unchanged = (models, settings.revision) == (_models(stored.options), stored.revision)
        if "model" in choices.options or not (is_unchanged and settings.weights):
            settings = dataclasses.replace(settings, weights=_weights(models))
        return settings

    def options(self, settings: IndexSettings) -> Options:
        """The extraction options with their lists, whether or not those have been stored yet."""
        if content := self._new_lists.get(settings.lists):
            return dataclasses.replace(settings.options, **content)
        return lists.full_options(self.client, settings)

    def store_lists(self) -> None:
        for id, content in list(self._new_lists.items()):
            lists.store(self.client, id, content)
            del self._new_lists[id]

    def _with_lists(self, settings: IndexSettings, given: dict[str, Any]) -> IndexSettings:
        earlier = settings.options if len(given) == len(lists.NAMES) else self.options(settings)
        wanted = dataclasses.replace(earlier, **given)
        content = lists.content_of(wanted)
        if id := lists.id_of(content):
            self._new_lists[id] = content
        bare = dataclasses.replace(wanted, blocked=(), synonyms=(), labels=())
        return dataclasses.replace(settings, options=bare, lists=id)


def _corpus(settings: IndexSettings) -> object:
    """The settings that topics must be learnt again after a change of."""
    options = settings.options
    return set(settings.fields), options.language, options.main_language, settings.lists


def _models(options: Options) -> Options:
    """The options that decide which models are used."""
    return dataclasses.replace(
        options, top=1, edge_point="midpoint", blocked=(), synonyms=(), labels=()
    )


@functools.lru_cache(4)
def _weights(options: Options) -> str:
    """Load the models here, so that one which cannot load never reaches the workers."""
    from indexer import Extractor

    extractor = Extractor(options, device="cpu")
    return (extractor if options == _models(Options()) else extractor.load()).stages.main.weights
