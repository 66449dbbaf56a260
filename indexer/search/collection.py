"""An index or alias to search: its settings, its fields, and the requests sent to it."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from elasticsearch import ApiError, Elasticsearch

from indexer.cluster.catalog import Index, describe
from indexer.cluster.errors import explain, reason_of, server_errors
from indexer.cluster.settings import IndexSettings
from indexer.cluster.terms import stored_keyphrases
from indexer.cluster.texts import TEXT_TYPES
from indexer.core.documents import Keyphrase
from indexer.core.errors import IndexerError
from indexer.search.model import RESULT_WINDOW, BadRequest, Json
from indexer.text.keys import phrase_key, synonym_keys
from indexer.text.languages import LANGUAGES, Language


class NotEnriched(IndexerError):
    """The index has not been enriched yet."""


@dataclass(frozen=True)
class Collection:
    client: Elasticsearch
    name: str
    settings: IndexSettings
    index: Index
    """Behind an alias, the newest index that has index terms. Its settings apply to all."""

    @classmethod
    def open(cls, client: Elasticsearch, name: str) -> "Collection":
        for index in reversed(describe(client, name)):
            if index.settings:
                return cls(client, name, index.settings, index)
        raise NotEnriched(f"{name} has no index terms yet: run `indexer reindex {name}`.")

    @property
    def language(self) -> Language:
        return LANGUAGES[self.settings.options.language]

    @cached_property
    def synonyms(self) -> dict[str, str]:
        return synonym_keys(self.settings.options)

    @cached_property
    def field_groups(self) -> dict[str, list[str]]:
        """The fields to match on, by the innermost nested object that holds them, or by ""."""
        nested = [path for path, of in self.index.fields.items() if of.get("type") == "nested"]
        groups: dict[str, list[str]] = {}
        for field in self.settings.fields:
            holders = (path for path in nested if field.startswith(f"{path}."))
            groups.setdefault(max(holders, key=len, default=""), []).append(field)
        mapped = [self.index.fields.get(field, {}) for field in self.settings.fields]
        if not all(each.get("type") in TEXT_TYPES and each.get("index", True) for each in mapped):
            # The words of an unmapped, unindexed or keyword field are found by its phrases alone.
            groups.setdefault("", []).append(self.field("phrase"))
        return groups

    @property
    def rescore_limit(self) -> int:
        window = self.index.setting("max_result_window", str(RESULT_WINDOW))
        return int(self.index.setting("max_rescore_window", window))

    @property
    def phrase_source(self) -> list[str]:
        """The `_source` filter that `keyphrases` needs."""
        return [self.field(part) for part in ("phrase", "key", "score")]

    def field(self, part: str) -> str:
        return f"{self.settings.target}.{part}"

    def key(self, phrase: str) -> str:
        key = phrase_key(phrase, self.language.code)
        return self.synonyms.get(key, key)

    def keyphrases(self, hit: Json) -> list[Keyphrase]:
        return stored_keyphrases(hit.get("_source", {}).get(self.settings.target))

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
