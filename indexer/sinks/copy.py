"""Writing documents, with their terms, to an index of our own.

A document's version there is its sequence number in the source, followed by the serial number of
the settings. So the server itself refuses a late write of an older text, or of older terms.
"""

import time
from collections.abc import Sequence
from typing import Any

from elasticsearch import Elasticsearch

from indexer.cluster import stored, texts
from indexer.cluster.errors import Outdated, explain, reason_of
from indexer.cluster.routes import Route
from indexer.cluster.stored import Stored
from indexer.cluster.terms import is_foreign, terms_in, terms_value, with_terms
from indexer.core.errors import IndexerError, Unavailable
from indexer.core.printing import printable
from indexer.sinks import bulk
from indexer.sinks.sink import OVERLOAD_BACKOFF, ROUNDS, Edit, Overtaken, Sink

SERIAL_BITS = 20
FRESH_FOR = 5
"""A document that was read more seconds ago than this is looked up again before it is written."""


class CopySink(Sink):
    needs_vectors = True

    def __init__(self, client: Elasticsearch, route: Route, shard: int) -> None:
        super().__init__(client, route)
        assert route.settings.copy_of
        self.shard, self.copy_of = shard, route.settings.copy_of
        self._read_at = time.monotonic()

    def earlier(self, documents: Sequence[Stored]) -> list[Edit]:
        target, edits = self.settings.target, []
        copies = stored.read_again(self.client, self.route.destination, documents, source=target)
        for document, copy in zip(documents, copies, strict=True):
            held = terms_in(copy.source, target) if copy else None
            if held and self._is_current(document, held):
                edits.append(Edit(document, held, is_held=True))
                continue
            known = (terms for terms in (held, terms_in(document.source, target)) if terms)
            fitting = (each for each in known if texts.fits(each, document.source, self.settings))
            edits.append(Edit(document, next(fitting, None)))
        return edits

    def write(self, edits: Sequence[Edit]) -> None:
        for turn in range(ROUNDS):
            again: list[Edit] = []
            overload = None
            for request in bulk.requests((edit, self._action(edit)) for edit in edits):
                request = self._still_in_source(request)
                self._confirmed_route()
                actions = [action for _, action in request]
                items = bulk.send(self.client, self.route.destination.name, actions)
                self._require_not_overtaken()
                for (edit, _), item in zip(request, items, strict=True):
                    try:
                        again += self._settle(edit, item)
                    except Unavailable as error:
                        again.append(edit)
                        overload = error
            if not (edits := again):
                return
            time.sleep(OVERLOAD_BACKOFF.pause(turn) if overload else 0)
        raise overload or Unavailable(f"{self.route.destination.name} keeps refusing writes.")

    def _require_not_overtaken(self) -> None:
        """Raise `Overtaken` if the settings changed while a write was on its way.

        The pass under the new settings writes only the terms that differ. So it may have passed
        over a document just before the write gave that document other terms.
        """
        try:
            self._confirmed_route()
        except Outdated as error:
            raise Overtaken(str(error)) from error

    def delete(self, documents: Sequence[Stored]) -> list[Stored]:
        """Delete and return documents, except those that the copy has as of `seq_no` or later."""
        targets = (each.address | self._deletion(each) for each in documents)
        items = bulk.delete(self.client, self.route.destination.name, targets)
        return [each for each, item in zip(documents, items, strict=True) if item["status"] == 200]

    def _version(self, document: Stored) -> int:
        return document.seq_no << SERIAL_BITS | self.settings.serial

    def _deletion(self, document: Stored) -> dict[str, Any]:
        return {"version": document.seq_no << SERIAL_BITS, "version_type": "external"}

    def _is_current(self, document: Stored, held: Any) -> bool:
        if (held.get("shard"), held.get("seq_no")) != (self.shard, document.seq_no):
            return False
        is_stub = held.get("failed") and texts.fits(held, {}, self.settings)
        return is_stub or texts.fits(held, document.source, self.settings)

    def _action(self, edit: Edit) -> bytes:
        document = edit.document
        terms = self._mapped({**(edit.terms or {}), "shard": self.shard, "seq_no": document.seq_no})
        version = {"version": self._version(document), "version_type": "external_gte"}
        source = with_terms(document.source, self.settings.target, terms)
        return bulk.action({"index": document.address | version}, source)

    def _still_in_source(self, request: list[tuple[Edit, bytes]]) -> list[tuple[Edit, bytes]]:
        """Leave out what was deleted during a slow extraction, as the copy may not remember it."""
        if time.monotonic() < self._read_at + FRESH_FOR:
            return request
        documents = [edit.document for edit, _ in request]
        latest = stored.read_again(self.client, self.route.source, documents, source=False)
        kept = [
            each
            for each, then, now in zip(request, documents, latest, strict=True)
            if now and now.seq_no == then.seq_no
        ]
        self.report.tally["superseded"] += len(request) - len(kept)
        return kept

    def _settle(self, edit: Edit, item: bulk.Item) -> list[Edit]:
        """Record one write's result, and return what to write next in its place."""
        if item["status"] in (400, 413):
            return self._refused(edit, reason_of(item["error"]))
        if item["status"] == 409:
            return self._conflicted(edit)
        if "error" in item:
            raise explain(item["status"], item)
        self.report.tally[edit.outcome] += 1
        return []

    def _conflicted(self, edit: Edit) -> list[Edit]:
        self.report.tally["superseded"] += 1
        return []

    def _refused(self, edit: Edit, reason: str) -> list[Edit]:
        """Replace the document by a stub with the reason, so that no older text stays behind."""
        if self.copy_of.rebuilt_at and self.copy_of.definition and not self.route.is_published:
            raise _refusal(edit.document, reason)
        if not edit.document.source:
            self._reject(edit.document, f"the server refuses it: {reason}")
            return []
        failed = printable(f"the copy refuses it: {reason}", 200)
        hash = texts.fingerprint({}, self.settings, reason=failed)
        return [Edit(edit.document._replace(source={}), terms_value([], hash=hash, failed=failed))]


class SuccessorSink(CopySink):
    """Fills the index that will replace its source, which must keep the application's versions.

    Only one rebuild writes to it, a pass at a time, so no write is late.
    """

    def _version(self, document: Stored) -> int:
        return document.version

    def _deletion(self, document: Stored) -> dict[str, Any]:
        return {}

    def _action(self, edit: Edit) -> bytes:
        if is_foreign(terms_in(edit.document.source, target := self.settings.target)):
            raise _refusal(edit.document, f"its {target} holds a value that is not ours")
        return super()._action(edit)

    def _conflicted(self, edit: Edit) -> list[Edit]:
        # A document that was deleted and written again can have a lower version than before.
        self.delete([edit.document])
        return [edit]

    def _refused(self, edit: Edit, reason: str) -> list[Edit]:
        raise _refusal(edit.document, reason)


def copy_sink(client: Elasticsearch, route: Route, shard: int) -> CopySink:
    replaces_source = route.settings.copy_of and route.settings.copy_of.replaces_source
    return (SuccessorSink if replaces_source else CopySink)(client, route, shard)


def _refusal(document: Stored, reason: str) -> IndexerError:
    return IndexerError(
        f"The new index refuses document {printable(document.id)!r}: {reason}. "
        "Change the new mappings or that document."
    )
