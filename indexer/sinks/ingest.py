"""Loading records into an index as they are."""

import hashlib
import itertools
import json
import sqlite3
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from elasticsearch import BadRequestError, Elasticsearch

from indexer.cluster import settings, stored
from indexer.cluster.catalog import fetch
from indexer.cluster.errors import explain, reason_of, server_errors
from indexer.cluster.terms import with_terms
from indexer.core.batching import batched
from indexer.core.errors import IndexerError
from indexer.core.options import LanguageChoice
from indexer.core.retries import with_retries
from indexer.reading import BadRecord, Record
from indexer.reading.records import OnError, place
from indexer.sinks import new_index

BATCH_DOCUMENTS = 1000
BATCH_BYTES = 5_000_000
REQUESTS_IN_FLIGHT = 2
MAX_ID_BYTES = 512
OVERLOAD_SECONDS = 30

IngestResult = Literal["added", "replaced", "unchanged"]


class Entry(NamedTuple):
    id: str
    body: bytes
    record: Record


def ingest(
    client: Elasticsearch,
    index: str,
    records: Iterable[Record],
    *,
    language: LanguageChoice = "auto",
    on_error: OnError,
) -> Iterator[IngestResult]:
    """Store each record, creating the index if needed, and yield the result for each valid one."""
    pending: deque[Future[list[IngestResult | BadRecord]]] = deque()

    def settle(*, leaving: int) -> Iterator[IngestResult]:
        while len(pending) > leaving:
            for result in pending.popleft().result():
                if isinstance(result, BadRecord):
                    on_error(result)
                else:
                    yield result

    with server_errors(), ThreadPoolExecutor(REQUESTS_IN_FLIGHT) as threads:
        batches = batched(
            _entries(records, on_error),
            max_count=BATCH_DOCUMENTS,
            max_size=BATCH_BYTES,
            size_of=lambda entry: len(entry.body),
        )
        first = next(batches, [])
        target = _prepare(client, index, language, [entry.record for entry in first])
        for batch in itertools.chain(filter(None, [first]), batches):
            pending.append(threads.submit(_store, client, index, batch, target))
            yield from settle(leaving=REQUESTS_IN_FLIGHT)
        yield from settle(leaving=0)
        client.indices.refresh(index=index)


def _prepare(
    client: Elasticsearch, index: str, language: LanguageChoice, sample: list[Record]
) -> str:
    """Create the index if it is missing, and name the field that would hold terms in place."""
    # `exists` is true for a pattern. Trying to create one gets a clear error from the server.
    if "*" in index or "," in index or not client.indices.exists(index=index):
        try:
            client.indices.create(index=index, **new_index.definition(language, sample))
        except BadRequestError as error:
            if error.error != "resource_already_exists_exception":
                raise
    indices = fetch(client, index)
    if any(each.is_ours for each in indices):
        raise IndexerError(f"{index} is an enriched copy: ingest into its source instead.")
    in_place = [each.settings for each in indices if each.settings]
    return in_place[-1].target if in_place else settings.DEFAULT_TARGET


def _entries(records: Iterable[Record], on_error: OnError) -> Iterator[Entry]:
    """Give each record an id that is the same next time, and that no other record here has."""
    # A database with no name is a temporary file, so memory does not grow with the input.
    with closing(sqlite3.connect("")) as seen:
        seen.execute("CREATE TABLE ids (id TEXT PRIMARY KEY, digest, place, copies) WITHOUT ROWID")
        for record in records:
            try:
                body = _body(record)
                digest = hashlib.sha256(body).hexdigest()[:24]
                id = _checked(record.identity, record) if record.identity else digest
                first_digest, first_place, copies = seen.execute(
                    "INSERT INTO ids VALUES (?, ?, ?, 1) ON CONFLICT (id) "
                    "DO UPDATE SET copies = copies + 1 RETURNING digest, place, copies",
                    (id, digest, place(record.file, record.line)),
                ).fetchone()
                if record.identity and record.line and first_digest != digest:
                    raise record.bad(f"The id {id!r} is taken by {first_place}: change one.")
            except BadRecord as error:
                on_error(error)
                continue
            if copies == 1:
                yield Entry(id, body, record)
            elif not record.identity:
                yield Entry(f"{id}-{copies}", body, record)


def _checked(id: str, record: Record) -> str:
    # The server would refuse the whole batch over one such id.
    encoded = id.encode(errors="ignore")
    if len(encoded) > MAX_ID_BYTES or encoded.decode() != id:
        raise record.bad(f"The id must be valid Unicode of at most {MAX_ID_BYTES} bytes.")
    return id


def _body(record: Record) -> bytes:
    # The server keeps `_id` beside a document and refuses it inside.
    fields = {name: value for name, value in record.fields.items() if name != "_id"}
    if record.fields.get("_id") is not None and str(record.fields["_id"]).strip() != record.id:
        raise record.bad("The server reserves the name _id: rename that field, or use it as id.")
    try:
        return stored.encode(fields)
    except ValueError:
        raise record.bad("JSON has no NaN or Infinity: write null instead.") from None
    except RecursionError:
        raise record.bad("The JSON is nested too deeply.") from None


def _store(
    client: Elasticsearch, index: str, batch: list[Entry], target: str
) -> list[IngestResult | BadRecord]:
    """Write a batch. An unchanged document is skipped, as rewriting it would drop its terms."""
    results = _bulk(client, "create", index, batch)
    if taken := [entry for entry in batch if results[entry.id]["status"] == 409]:
        wanted = [{"_index": results[entry.id]["_index"], "_id": entry.id} for entry in taken]
        present = json.loads(client.mget(docs=wanted).body.raw, parse_float=Decimal)["docs"]
        changed = []
        for entry, found in zip(taken, present, strict=True):
            if stored.encode(with_terms(found.get("_source", {}), target, None)) != entry.body:
                changed.append(entry)
        results |= {entry.id: {"status": 200, "result": "noop"} for entry in taken}
        results |= _bulk(client, "index", index, changed)
    return [_outcome(entry.record, results[entry.id]) for entry in batch]


def _bulk(client: Elasticsearch, verb: str, index: str, batch: list[Entry]) -> dict[str, Any]:
    """Each entry's result by id. They are matched by position, as a failure store changes ids."""
    results: dict[str, Any] = {}

    def send_the_rest() -> None:
        if waiting := [entry for entry in batch if entry.id not in results]:
            lines = [line for each in waiting for line in ({verb: {"_id": each.id}}, each.body)]
            with server_errors():
                items = client.bulk(index=index, operations=lines)["items"]  # type: ignore[arg-type]
            answers = [(each, item[verb]) for each, item in zip(waiting, items, strict=True)]
            results.update((each.id, answer) for each, answer in answers if answer["status"] != 429)
            if overloaded := [answer for _, answer in answers if answer["status"] == 429]:
                raise explain(429, overloaded[0])

    with_retries(send_the_rest, seconds=OVERLOAD_SECONDS)
    return results


def _outcome(record: Record, result: dict[str, Any]) -> IngestResult | BadRecord:
    if result.get("failure_store") == "used":
        return record.bad("The server refused it, and put it in the data stream's failure store.")
    if result["status"] == 400:
        return record.bad(f"The server refused it: {reason_of(result['error'])}")
    if "error" in result:
        raise explain(result["status"], result)
    outcomes: dict[str, IngestResult] = {
        "created": "added",
        "updated": "replaced",
        "noop": "unchanged",
    }
    return outcomes[result["result"]]
