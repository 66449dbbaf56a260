"""Choose an index's settings, check that it is safe, and only then touch its mapping."""

import dataclasses
import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from elasticsearch import Elasticsearch

from indexer.cluster import texts
from indexer.cluster.catalog import Index, describe
from indexer.cluster.errors import server_errors
from indexer.cluster.settings import IndexSettings, save
from indexer.cluster.terms import terms_mapping
from indexer.core.errors import IndexerError
from indexer.core.options import REVISION, Options
from indexer.core.printing import printable
from indexer.sinks import safety

log = logging.getLogger(__name__)

SAMPLE = 50
"""Documents read from each end of an index's history."""


class NoTextYet(IndexerError):
    """The index has no field to read. With a dynamic mapping, its first document brings one."""


@dataclass(frozen=True, kw_only=True)
class Choices:
    """What the user asked for. The rest keeps its stored or default value."""

    fields: Sequence[str] | None = None
    target: str | None = None
    options: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    """Fields of `Options`."""
    enabled: bool | None = True
    """False takes the terms out. None leaves the index as it is."""
    rescan: bool = False
    internal_versions: bool = False


Plan = tuple[Index, IndexSettings]
"""An index as it is, and the settings that it should have."""


def prepare(client: Elasticsearch, name: str, choices: Choices | None = None) -> list[Plan]:
    """Make every index behind `name` ready for enriching, or refuse them all."""
    plans = plan(client, describe(client, name), choices or Choices())
    apply(client, plans)
    return plans


def plan(
    client: Elasticsearch,
    indices: Sequence[Index],
    choices: Choices,
    inherited: IndexSettings | None = None,
) -> list[Plan]:
    """Work out and check the settings of each index. Writes nothing.

    An index without settings, as after a rollover, takes its newest sibling's or else `inherited`.
    """
    inherited = next((each.settings for each in reversed(indices) if each.settings), inherited)
    if choices.enabled is False and not (indices := [each for each in indices if each.settings]):
        raise IndexerError("This index has no index terms to remove.")
    blank = IndexSettings(fields=())
    plans = [(each, _merged(each.settings or inherited or blank, choices)) for each in indices]
    sample: list[texts.DocumentSource] = []
    for index, settings in plans:
        safety.require_safe(index, settings)
        hits = _sample(client, index)
        safety.require_safe_documents(index, settings, hits)
        sample += (hit["_source"] for hit in hits)
    if choices.fields:
        _require_fields(plans, choices.fields, sample)
    elif not inherited:
        chosen = _title_first(texts.prose_fields(indices, sample))
        if not chosen:
            raise NoTextYet(f"{indices[-1].name} has no text field: name some with --fields.")
        log.info("Reading the text fields %s. --fields chooses others.", ", ".join(chosen))
        plans = [(index, dataclasses.replace(each, fields=chosen)) for index, each in plans]
    if choices.options:
        _require_models(plans)
    return plans


def apply(client: Elasticsearch, plans: Sequence[Plan]) -> None:
    for index, settings in plans:
        if index.holds_terms(settings.target) and index.settings == settings:
            continue
        save(client, index.name, settings, properties=_new_fields(index, settings))


def _merged(stored: IndexSettings, choices: Choices) -> IndexSettings:
    target = choices.target or stored.target
    if not re.fullmatch(r"[A-Za-z][\w-]*", target):
        raise IndexerError(f"--target {target!r} must be a plain field name, such as index_terms.")
    if target != stored.target and stored.fields and stored.enabled:
        raise IndexerError(
            f"The terms are in {stored.target!r}, where they would go stale: "
            "take them out with --remove before choosing another --target."
        )
    return dataclasses.replace(
        stored,
        fields=_title_first(choices.fields) if choices.fields else stored.fields,
        target=target,
        options=dataclasses.replace(stored.options, **choices.options),
        revision=max(stored.revision, REVISION),
        enabled=stored.enabled if choices.enabled is None else choices.enabled,
        scan=stored.scan + choices.rescan,
        internal_versions=stored.internal_versions or choices.internal_versions,
    )


def _title_first(fields: Sequence[str]) -> tuple[str, ...]:
    title = IndexSettings(fields=tuple(fields)).title
    return tuple(sorted(dict.fromkeys(fields), key=lambda path: path != title))


def _require_fields(
    plans: Sequence[Plan], fields: Sequence[str], sample: Sequence[texts.DocumentSource]
) -> None:
    ours = tuple(f"{settings.target}." for _, settings in plans)
    known = {
        path
        for index, _ in plans
        for path, field in index.fields.items()
        if field.get("type") in texts.STRING_TYPES and not path.startswith(ours)
    }
    for path in fields:
        # With `dynamic: false`, a field can be in the documents without being mapped.
        present = any(any(texts.strings(source, path)) for source in sample)
        if path in known or (present and not path.startswith(ours)):
            continue
        if not known:
            raise NoTextYet(f"Unknown field {path!r}: the index has no text fields yet.")
        listed = printable(", ".join(sorted(known)))
        raise IndexerError(f"Unknown field {path!r}: the fields that hold text are {listed}.")


def _require_models(plans: Sequence[Plan]) -> None:
    """A model that does not load must fail here, before it reaches every worker."""
    known = {Options(), *(index.settings.options for index, _ in plans if index.settings)}
    for options in {settings.options for _, settings in plans} - known:
        from indexer import Extractor

        Extractor(options, device="cpu").load()


def _new_fields(index: Index, settings: IndexSettings) -> dict[str, Any] | None:
    wanted = terms_mapping(settings.options.language)
    if not index.holds_terms(settings.target):
        return {settings.target: wanted}
    analyzer = index.fields[f"{settings.target}.phrase"].get("analyzer")
    if analyzer != wanted["properties"]["phrase"]["analyzer"]:
        log.warning(
            "%s.phrase keeps its %s analyzer, which an open index cannot change. "
            "To match the language, --remove the terms and choose another --target.",
            *(settings.target, analyzer),
        )
    return None


@server_errors()
def _sample(client: Elasticsearch, index: Index) -> list[dict[str, Any]]:
    if not index.mapping:
        return []  # Not even `_seq_no` is mapped before the first document.
    client.indices.refresh(index=index.name)
    size = min(SAMPLE, int(index.setting("max_result_window", str(SAMPLE))))
    hits: dict[str, dict[str, Any]] = {}
    for order in ("asc", "desc"):
        found = client.search(
            index=index.name,
            size=size,
            sort=[{"_seq_no": order}],
            version=True,
            seq_no_primary_term=True,
            # A filter makes the server parse each source, which drops any comments in it.
            source_includes="*",
            track_total_hits=False,
        )
        hits |= {hit["_id"]: hit for hit in found["hits"]["hits"]}
    return list(hits.values())
