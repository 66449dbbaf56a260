"""Putting terms into documents that an application is writing to as well.

With internal versions, a write is conditional on the document's sequence number. That raises
`_version`, which would make the server refuse the next write of an application that sets its own.
So with external versions, the whole source is indexed again under the version that it has, with
`external_gte`, which the server refuses after any newer write or delete.
"""

import logging
import time
from collections.abc import Iterator, Sequence

from elasticsearch import Elasticsearch

from indexer.cluster import stored, texts
from indexer.cluster.errors import explain, reason_of, server_errors
from indexer.cluster.routes import Route
from indexer.cluster.stored import Stored
from indexer.cluster.terms import is_foreign, path_to_terms, same_terms, terms_in, with_terms
from indexer.core.errors import Unavailable
from indexer.sinks import bulk, safety
from indexer.sinks.sink import OVERLOAD_BACKOFF, ROUNDS, Edit, Sink

log = logging.getLogger(__name__)

FRESH_FOR = safety.DELETES_REMEMBERED // 4
"""The seconds that may pass between looking a document up and sending it."""


class InPlaceSink(Sink):
    def __init__(self, client: Elasticsearch, route: Route) -> None:
        super().__init__(client, route)
        self.index = route.source
        safety.require_safe_in_place(self.index, self.settings)
        self.partial = safety.needs_partial_updates(self.index, self.settings)
        self._overload: Unavailable | None = None

    def earlier(self, documents: Sequence[Stored]) -> list[Edit]:
        return [
            Edit(each, terms_in(each.source, self.settings.target), is_held=True)
            if texts.up_to_date(each.source, self.settings)
            else Edit(each, None)
            for each in documents
        ]

    def write(self, edits: Sequence[Edit]) -> None:
        safety.require_whole_view(self.client, self.index)
        for turn in range(ROUNDS):
            self._overload = None
            requests = bulk.requests(self._actions(edits))
            again = [edit for request in requests for edit in self._send(request)]
            if self._overload:
                time.sleep(OVERLOAD_BACKOFF.pause(turn))
            if not (edits := self._rebased(again)):
                return
        if self._overload:
            raise self._overload
        # The application writes to these faster than we can, and each write is a later change.
        self.report.tally["superseded"] += len(edits)

    def _actions(self, edits: Sequence[Edit]) -> Iterator[tuple[Edit, bytes]]:
        for edit in edits:
            if reason := self._harm(edit.document):
                self._reject(edit.document, reason)
            else:
                yield edit, self._action(edit)

    def _harm(self, document: Stored) -> str | None:
        if not document.is_verbatim:
            return "its source is not strict JSON"
        if is_foreign(terms_in(document.source, self.settings.target)):
            return f"its {self.settings.target} holds a value that is not ours"
        if self.partial and not stored.survives_doubles(document.source):
            return f"the index {self.partial}, and a partial update would round a long decimal"
        return safety.version_harm(self.index, self.settings, document)

    def _action(self, edit: Edit) -> bytes:
        document, target = edit.document, self.settings.target
        terms = edit.terms and self._mapped(edit.terms)
        unchanged = {"if_seq_no": document.seq_no, "if_primary_term": document.primary_term}
        if self.partial:
            patch: object = terms
            for key in reversed(path_to_terms(document.source, target)):
                patch = {key: patch}
            return bulk.action({"update": document.address | unchanged}, {"doc": patch})
        same_version = {"version": document.version, "version_type": "external_gte"}
        condition = unchanged if self.settings.versions == "internal" else same_version
        source = with_terms(document.source, target, terms)
        return bulk.action({"index": {**document.address, **condition}}, source)

    def _send(self, request: Sequence[tuple[Edit, bytes]]) -> list[Edit]:
        """Send the actions whose documents have not changed, and return the edits to try again."""
        # The server forgets a delete after a while, and would then let our write undo it.
        seen_at = time.monotonic()
        documents = [edit.document for edit, _ in request]
        latest = stored.read_again(self.client, self.index, documents, source=False)
        # Check the settings after the read, or we could overwrite terms of newer settings.
        index = self._confirmed_route().source
        if safety.needs_partial_updates(index, self.settings) != self.partial:
            raise Unavailable(f"The mapping or settings of {index.name} have just changed.")
        if time.monotonic() > seen_at + FRESH_FOR:
            self._overload = Unavailable(f"Reading documents from {index.name} takes too long.")
            return [edit for edit, _ in request]
        ready, again = [], []
        for (edit, action), then, now in zip(request, documents, latest, strict=True):
            if now and (now.seq_no, now.primary_term) == (then.seq_no, then.primary_term):
                ready.append((edit, action))
            else:
                again.append(edit)
        items = bulk.send(self.client, index.name, [action for _, action in ready])
        for (edit, _), item in zip(ready, items, strict=True):
            if not self._settle(edit, item):
                again.append(edit)
        return again

    def _settle(self, edit: Edit, item: bulk.Item) -> bool:
        """Record one write's result. Returns False if it should be tried again."""
        status = item["status"]
        if item.get("result") == "created":
            self._undo(edit.document, item)
        elif status == 200:
            self.report.tally[edit.outcome] += 1
            if item.get("result") == "updated":
                self.report.own_writes.append(item["_seq_no"])
        elif status in (400, 413):
            self._reject(edit.document, f"the server refuses it: {reason_of(item['error'])}")
        elif status in (404, 409):
            return False
        elif isinstance(error := explain(status, item), Unavailable):
            self._overload = error
            return False
        else:
            raise error
        return True

    @server_errors()
    def _undo(self, document: Stored, item: bulk.Item) -> None:
        """Delete a document again that was deleted, under the same version, just as we wrote it."""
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
            if now and self._applies(edit, now)
        ]
        self.report.tally["superseded"] += len(edits) - len(kept)
        return kept

    def _applies(self, edit: Edit, now: Stored) -> bool:
        if self.index.filter and now.seq_no != edit.document.seq_no:
            return False  # It may have left the filter. If not, the feed will bring it again.
        held = terms_in(now.source, self.settings.target)
        is_same = (
            same_terms(held, edit.terms)
            if isinstance(held, dict) and edit.terms
            else held == edit.terms
        )
        return not is_same and texts.fits(edit.terms, now.source, self.settings)
