"""An index or alias to search: its settings, its fields, and the requests sent to it."""

import dataclasses
import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

from elasticsearch import ApiError, Elasticsearch

from indexer.cluster.analysis import FOLDED
from indexer.cluster.catalog import Index
from indexer.cluster.copies import enriched_indices
from indexer.cluster.errors import explain, reason_of, server_errors
from indexer.cluster.lists import full_options
from indexer.cluster.settings import IndexSettings
from indexer.cluster.terms import stored_keyphrases, terms_in
from indexer.cluster.texts import TEXT_TYPES
from indexer.core.documents import Keyphrase
from indexer.core.errors import IndexerError
from indexer.enrichment.topics import stored_vocabulary
from indexer.search.fields import FilterField, OwnFields
from indexer.search.model import RESULT_WINDOW, BadRequest, HitTopic, Json
from indexer.text.keys import phrase_key, synonym_keys
from indexer.text.languages import LANGUAGES, Language
from indexer.vocabulary import Vocabulary

FORMER_TOPIC = "topic:"
"""Starts the key of a label that documents keep for a moment after the vocabulary has changed."""


class NotEnriched(IndexerError):
    """The index has not been enriched yet."""


@dataclass(frozen=True)
class Collection:
    client: Elasticsearch
    name: str
    """The name that is searched: the copy's, or the source's if its terms are in place."""
    settings: IndexSettings
    """Those of the newest index, with the fields of all."""
    titles: tuple[str, ...]
    """The fields that are a title in any of the indices."""
    indices: Sequence[Index]
    """Those that have index terms, newest first."""
    own: OwnFields
    topical_words: dict[str, float] = dataclasses.field(default_factory=dict)
    """What `topicality` has looked up so far."""

    @classmethod
    def open(cls, client: Elasticsearch, name: str, own: OwnFields | None = None) -> Collection:
        """`name` may be a source's name or its copy's."""
        searched, indices = enriched_indices(client, name)
        newest_first = indices[::-1]
        if not (known := [index.settings for index in newest_first if index.settings]):
            raise NotEnriched(f"{name} has no index terms yet: run `indexer reindex {name}`.")
        fields = tuple(dict.fromkeys(field for settings in known for field in settings.fields))
        titles = tuple(dict.fromkeys(settings.title for settings in known if settings.title))
        enriched = [index for index in newest_first if index.settings]
        return cls(
            client, searched, replace(known[0], fields=fields), titles, enriched, own or OwnFields()
        )

    @cached_property
    def mapped(self) -> dict[str, Mapping[str, Any]]:
        """The definition of each field, from the newest index that has it."""
        return {path: of for index in self.indices[::-1] for path, of in index.fields.items()}

    @cached_property
    def searched(self) -> list[str]:
        """The fields that terms come from, and the further ones that the owner has chosen."""
        return list(dict.fromkeys([*self.settings.fields, *self.own.searched(self.mapped)]))

    @cached_property
    def filter_fields(self) -> dict[str, FilterField]:
        return self.own.filter_fields(self.mapped)

    def sub_fields(self, fields: Sequence[str], name: str) -> list[str]:
        """Those of the fields' sub-fields of this name that exist. See `cluster.analysis`."""
        return [
            f"{each}.{name}"
            for each in fields
            if name in self.mapped.get(each, {}).get("fields", {})
        ]

    def weighted(self, field: str) -> str:
        """A field or a sub-field as a query names it."""
        weight = self.own.weights.get(field.removesuffix(f".{FOLDED}"), 1)
        return field if weight == 1 else f"{field}^{weight:g}"

    @cached_property
    def text_fields(self) -> list[str]:
        """The source fields that a `multi_match` can take, which `semantic_text` is not among."""
        kinds = {field: self.mapped.get(field, {}).get("type") for field in self.searched}
        return [field for field, kind in kinds.items() if kind != "semantic_text"]

    @property
    def language(self) -> Language:
        return LANGUAGES[self.settings.options.main_language]

    @cached_property
    def vocabulary(self) -> Vocabulary | None:
        return stored_vocabulary(self.client, self.settings.vocabulary)

    @property
    def facet_field(self) -> str:
        """The field that facets are chosen from: topics if there are any, and else keyphrases."""
        return self.field("topic" if self.vocabulary else "key")

    @property
    def filter_field(self) -> str:
        """The field that facets are counted and filtered by. It adds any broader concepts."""
        return (
            self.field("within")
            if self.vocabulary and self.vocabulary.has_hierarchy
            else self.facet_field
        )

    @cached_property
    def synonyms(self) -> dict[str, str]:
        return synonym_keys(full_options(self.client, self.settings))

    @cached_property
    def field_groups(self) -> dict[str, list[str]]:
        """The fields to match on, by the innermost nested object that holds them, or by ""."""
        nested = [path for path, of in self.mapped.items() if of.get("type") == "nested"]
        groups: dict[str, list[str]] = {}
        for field in self.text_fields:
            holders = (path for path in nested if field.startswith(f"{path}."))
            groups.setdefault(max(holders, key=len, default=""), []).append(field)
        mapped = [self.mapped.get(field, {}) for field in self.settings.fields]
        if not groups or not all(
            e.get("type") in TEXT_TYPES and e.get("index", True) for e in mapped
        ):
            # The words of a field that is not indexed as text are found by its phrases alone.
            groups.setdefault("", []).append(self.field("phrase"))
        return groups

    @property
    def rescore_limit(self) -> int:
        window = self.indices[0].setting("max_result_window", str(RESULT_WINDOW))
        return int(self.indices[0].setting("max_rescore_window", window))

    @property
    def phrase_source(self) -> list[str]:
        """The `_source` filter that `keyphrases` needs."""
        return [self.field(part) for part in ("phrase", "key", "score", "topic")]

    def field(self, part: str) -> str:
        return f"{self.settings.target}.{part}"

    def key(self, phrase: str) -> str:
        key = phrase_key(phrase, self.language.code)
        return self.synonyms.get(key, key)

    def keyphrases(self, hit: Json) -> list[Keyphrase]:
        return stored_keyphrases(terms_in(hit.get("_source", {}), self.settings.target))

    def topics(self, hit: Json) -> list[HitTopic]:
        terms = terms_in(hit.get("_source", {}), self.settings.target)
        labels = terms.get("topic") if self.vocabulary and isinstance(terms, dict) else None
        return [HitTopic(self.topic_key(label), label) for label in labels or ()]

    def topic_key(self, label: str) -> str:
        """The key whose filter finds exactly the documents that have this label."""
        return _topic_key(self.vocabulary, label)

    def search(self, body: Json) -> Json:
        return self.search_many([body])[0]

    def search_many(self, bodies: Sequence[Json]) -> list[Json]:
        """Run the searches. A failed shard raises an error, as partial counts would be wrong."""
        if not bodies:
            return []
        searches = [line for body in bodies for line in (self._header(body), body)]
        with server_errors():
            try:
                answers = self.client.msearch(index=self.name, searches=searches)["responses"]
            except ApiError as error:
                raise _refusal(error.status_code, error.body) from error
        for answer in answers:
            if "error" in answer:
                raise _refusal(answer["status"], answer)
            if failures := answer["_shards"].get("failures"):
                raise _refusal(503, {"error": failures[0]["reason"]})
        return list(answers)

    @staticmethod
    def _header(body: Json) -> Json:
        # Replicas score and break ties differently, so every page of a query asks the same ones.
        query = json.dumps(body.get("query")).encode()
        return {"preference": f"{zlib.crc32(query):x}", "allow_partial_search_results": False}


@lru_cache(10_000)
def _topic_key(vocabulary: Vocabulary | None, label: str) -> str:
    if vocabulary and (concept := vocabulary.by_label.get(label)):
        names = (vocabulary.topic(concept).key, label)
        return next(name for name in names if vocabulary.find(name) == concept)
    return FORMER_TOPIC + label


def _refusal(status: int, body: object) -> IndexerError:
    # OpenSearch reports too many clauses as a server error, with status 500.
    if "maxClauseCount" in str(body):
        return BadRequest("The query has too many terms for this server: shorten it.")
    error = body.get("error") if isinstance(body, dict) else None
    if status == 400 or (
        isinstance(error, dict) and error.get("type") == "illegal_argument_exception"
    ):
        return BadRequest(f"The search server refused the search: {reason_of(error)}")
    return explain(status, body)
