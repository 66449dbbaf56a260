"""Put terms into documents that an application is writing to as well.

An update raises `_version`, and an application that sets its own versions would have its next write
rejected. So the whole source is indexed again under the version it has, with `external_gte`, which
the server refuses after any newer write or delete. Where that is unsafe, a partial update is made
conditional on the sequence number.
"""

import logging
import time
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from elasticsearch import ApiError, Elasticsearch

from indexer.cluster import stored, texts
from indexer.cluster.catalog import Index, unchanged
from indexer.cluster.errors import explain, reason_of, server_errors
from indexer.cluster.settings import IndexSettings
from indexer.cluster.stored import Stored
from indexer.core.batching import batched
from indexer.core.errors import Unavailable
from indexer.core.retries import Backoff
from indexer.sinks import safety
from indexer.sinks.sink import Edit, Rejection, WriteReport

log = logging.getLogger(__name__)

REQUEST_BYTES = 4_000_000
ROUNDS = 6
OVERLOAD_BACKOFF = Backoff(first=0.1)
FRESH_FOR = safety.DELETES_REMEMBERED // 4
"""Seconds that may pass between seeing a document and sending it, and again on the server."""


class Action(NamedTuple):
    edit: Edit
    lines: bytes


class Writer:
    """Writes one range's edits, and notes what came of each in `report`."""

    def __init__(self, client: Elasticsearch, index: Index, settings: IndexSettings) -> None:
        self.client = client
        self.index, self.settings = index, settings
        safety.require_safe(self.index, self.settings)
        self.partial = safety.needs_partial_updates(self.index)
        self.report = WriteReport()
        self._overload: Unavailable | None = None

    def write(self, edits: Sequence[Edit]) -> None:
        for turn in range(ROUNDS):
            self._overload = None
            requests = batched(
                self._actions(edits), max_size=REQUEST_BYTES, size_of=lambda each: len(each.lines)
            )
            again = [edit for actions in requests for edit in self._send(actions)]
            if self._overload:
                time.sleep(OVERLOAD_BACKOFF.pause(turn))
            if not (edits := self._rebased(again)):
                return
        if self._overload:
            raise self._overload
        # These are written to faster than we can, and each such write is a later change.
        self.report.tally["superseded"] += len(edits)

    def require_unblocked(self) -> None:
        """Spares an extraction whose result could not be written."""
        for block in ("blocks.write", "blocks.read_only", "blocks.read_only_allow_delete"):
            if self.index.setting(block) == "true":
                raise Unavailable(f"{self.index.name} is blocked: lift index.{block}.")

    def reject(self, document: Stored, reason: str) -> None:
        log.warning("Left %s/%s as it is: %s", self.index.name, document.id, reason)
        self.report.tally["rejected"] += 1
        self.report.rejected.append(Rejection(document.id, reason))

    def _actions(self, edits: Sequence[Edit]) -> Iterator[Action]:
        for edit in edits:
            if reason := self._harm(edit.document):
                self.reject(edit.document, reason)
            else:
                yield Action(edit, b"\n".join(map(stored.encode, self._lines(edit))))

    def _harm(self, document: Stored) -> str | None:
        if safety.foreign((document.source or {}).get(self.settings.target)):
            return f"its {self.settings.target} holds a value that is not ours"
        if self.partial and not stored.survives_doubles(document.source):
            return f"the index {self.partial}, and a partial update would round a long decimal"
        return safety.version_harm(self.index, self.settings, document.version, document.seq_no)

    def _lines(self, edit: Edit) -> tuple[object, object]:
        document, target = edit.document, self.settings.target
        if self.partial:
            condition = {"if_seq_no": document.seq_no, "if_primary_term": document.primary_term}
            return {"update": document.address | condition}, {"doc": {target: edit.terms}}
        source = {**(document.source or {}), target: edit.terms}
        if edit.terms is None:
            del source[target]
        same_version = {"version": document.version, "version_type": "external_gte"}
        return {"index": document.address | same_version}, source

    def _send(self, actions: Sequence[Action]) -> list[Edit]:
        """Send the actions whose documents have not changed. Returns the edits to try again."""
        # The server forgets a delete after a while, and would then let our write undo it.
        seen_at = time.monotonic()
        documents = [action.edit.document for action in actions]
        latest = stored.read_again(self.client, self.index, documents, source=False)
        # After the read: if it saw terms of newer settings, this sees those settings.
        index, _ = unchanged(self.client, self.index.name, self.index.uuid, self.settings.epoch)
        if safety.needs_partial_updates(index) != self.partial:
            raise Unavailable(f"The mapping or settings of {index.name} have just changed.")
        ready, again = [], []
        for action, then, now in zip(actions, documents, latest, strict=True):
            if now and (now.seq_no, now.primary_term) == (then.seq_no, then.primary_term):
                ready.append(action)
            else:
                again.append(action.edit)
        for action, item in zip(ready, self._bulk(ready, seen_at + FRESH_FOR), strict=True):
            if not self._settle(action.edit, item):
                again.append(action.edit)
        return again

    @server_errors()
    def _bulk(self, actions: Sequence[Action], deadline: float) -> list[dict[str, Any]]:
        if not actions:
            return []
        if time.monotonic() > deadline:
            return [{"status": 503, "error": "it took too long to read documents"}] * len(actions)
        try:
            # Never sent twice by the transport: each try needs a new look at the documents.
            answer = self.client.options(max_retries=0).bulk(
                index=self.index.name,
                operations=[action.lines for action in actions],  # type: ignore[misc]
                pipeline="_none",
                timeout=f"{FRESH_FOR}s",
                filter_path="items.*.status,items.*.result,items.*._seq_no,"
                "items.*._primary_term,items.*.error",
            )
        except ApiError as error:
            if error.status_code == 413 and (half := len(actions) // 2):
                return self._bulk(actions[:half], deadline) + self._bulk(actions[half:], deadline)
            if error.status_code in (413, 429):
                return [{"status": error.status_code, "error": str(error)}] * len(actions)
            raise
        return [next(iter(item.values())) for item in answer["items"]]

    def _settle(self, edit: Edit, item: dict[str, Any]) -> bool:
        """Note one item's result. False if it deserves another try."""
        status = item["status"]
        if item.get("result") == "created":
            self._undo(edit.document, item)
        elif status == 200:
            self.report.tally[edit.outcome] += 1
            if item.get("result") == "updated":
                self.report.own_writes.append(item["_seq_no"])
        elif status in (400, 413):
            self.reject(edit.document, f"the server refuses it: {reason_of(item['error'])}")
        elif status in (404, 409):
            return False
        elif isinstance(error := explain(status, item), Unavailable):
            self._overload = error
            return False
        else:
            raise error
        return True

    @server_errors()
    def _undo(self, document: Stored, item: dict[str, Any]) -> None:
        """The document or its index vanished in the instant since we looked, and is back."""
        log.warning("%s/%s was deleted as we wrote it.", self.index.name, document.id)
        self.client.options(ignore_status=(404, 409)).delete(
            index=self.index.name,
            id=document.id,
            routing=document.routing,
            if_seq_no=item["_seq_no"],
            if_primary_term=item["_primary_term"],
        )
        self.report.tally["superseded"] += 1

    def _rebased(self, edits: Sequence[Edit]) -> list[Edit]:
        """The edits that still apply, on their documents as they are now."""
        documents = [edit.document for edit in edits]
        latest = stored.read_again(self.client, self.index, documents, source=True)
        kept = [
            edit._replace(document=now)
            for edit, now in zip(edits, latest, strict=True)
            if now and self._applies(edit, now.source or {})
        ]
        self.report.tally["superseded"] += len(edits) - len(kept)
        return kept

    def _applies(self, edit: Edit, source: texts.DocumentSource) -> bool:
        needed = not texts.up_to_date(source, self.settings)
        return needed and texts.fits(edit.terms, source, self.settings)
