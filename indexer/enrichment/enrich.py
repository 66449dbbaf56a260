"""Read, extract, write: the one function behind `reindex` and the workers."""

import functools
import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from elasticsearch import Elasticsearch

from indexer.changes import intervals
from indexer.changes.feed import Range
from indexer.changes.reader import LISTED_AT_ONCE, ShardReader
from indexer.cluster import texts
from indexer.cluster.lists import full_options
from indexer.cluster.routes import load_route
from indexer.cluster.settings import IndexSettings
from indexer.cluster.stored import Stored
from indexer.cluster.terms import terms_value
from indexer.core.documents import MAX_CHARACTERS, Document, Keyphrase
from indexer.core.errors import IndexerError, Unavailable
from indexer.core.options import REVISION, Device, Options
from indexer.core.printing import printable
from indexer.enrichment.receipts import Receipt
from indexer.models.gpu import GpuAddress
from indexer.sinks import open_sink
from indexer.sinks.sink import Edit

if TYPE_CHECKING:
    from indexer import Extractor

log = logging.getLogger(__name__)

CAREFUL_PAGE = 16
MAX_CRASHES = 2
"""A document is marked as failed after this many crashes. A single one may have another cause."""
HARMLESS = Document("Search engines rank documents by their index terms.")


class Suspects(Protocol):
    """Counts the attempts at each document of a range, in a place that survives a crash."""

    def enter(self, seq_no: int) -> int:
        """Count an attempt, and return how many earlier ones never finished."""

    def leave(self, seq_no: int) -> None: ...


def enrich(
    client: Elasticsearch,
    work: Range,
    *,
    device: Device | GpuAddress = "auto",
    suspects: Suspects | None = None,
) -> Receipt:
    """Bring the documents of a range up to date. Doing so twice, or twice at once, is harmless.

    Pass `suspects` if the range has killed a process. Documents are then taken one at a time, and
    one that keeps killing is marked as failed.
    """
    route = load_route(client, work.index, work.uuid, work.epoch, work.filter)
    settings, sink = route.settings, open_sink(client, route, work.shard)
    if settings.revision > REVISION:
        raise IndexerError(f"{work.index} has terms from a later release: upgrade this node.")
    reader = ShardReader(client, route.source, work.shard, with_vectors=sink.needs_vectors)
    for documents in reader.pages(
        work.interval, max_count=CAREFUL_PAGE if suspects else LISTED_AT_ONCE
    ):
        if edits := sink.outdated(documents):
            sink.require_unblocked()
            sink.write(
                with_new_terms(edits, settings, full_options(client, settings), device, suspects)
            )
    report = sink.report
    own_writes = intervals.union((seq_no - 1, seq_no) for seq_no in report.own_writes)
    return Receipt(work, report.tally, own_writes, report.rejected)


def with_new_terms(
    wanted: Sequence[Edit],
    settings: IndexSettings,
    options: Options,
    device: Device | GpuAddress,
    suspects: Suspects | None = None,
) -> list[Edit]:
    """Extract terms for the edits that have none. `options` include the phrase lists."""
    edits, pairs = [], []
    for edit in wanted:
        text = texts.document(edit.document.source, settings)
        if edit.terms or not settings.enabled:
            edits.append(edit)
        elif len(text.title) + len(text.text) > MAX_CHARACTERS:
            reason = f"the text is over {MAX_CHARACTERS:,} characters"
            edits.append(_edit(edit.document, settings, skipped=reason))
        else:
            pairs.append((edit.document, text))
    if not pairs:
        return edits
    extractor = loaded(options, device)
    if settings.weights not in ("", extractor.stages.weights):
        raise IndexerError(
            f"This node's model files ({extractor.stages.weights}) differ from the index's "
            f"({settings.weights}). Copy INDEXER_HOME/models from a node that has the index's, "
            "or pass --model to `indexer reindex` here to extract everything again with these."
        )
    if not suspects:
        try:
            found = zip(pairs, extractor.extract_many(text for _, text in pairs), strict=True)
            return edits + [_edit(document, settings, each) for (document, _), each in found]
        except Unavailable:
            raise
        except Exception:
            log.warning("Extraction failed for a batch. Taking its documents one at a time.")
    return edits + [_alone(*each, settings, extractor, suspects) for each in pairs]


@functools.lru_cache(maxsize=4)
def loaded(options: Options, device: Device | GpuAddress) -> "Extractor":
    from indexer import Extractor

    return Extractor(options, device=device).load()


def _alone(
    document: Stored,
    text: Document,
    settings: IndexSettings,
    extractor: "Extractor",
    suspects: Suspects | None,
) -> Edit:
    if suspects and suspects.enter(document.seq_no) >= MAX_CRASHES:
        return _edit(document, settings, failed="extracting it killed the process, twice")
    try:
        edit = _edit(document, settings, extractor.extract(text.text, title=text.title))
    except Unavailable:
        raise  # The GPU is at fault, and not the document.
    except Exception as error:
        reason = printable(f"{type(error).__name__}: {error}", 200)
        edit = _edit(document, settings, failed=reason)
    if suspects:
        suspects.leave(document.seq_no)
    if edit.outcome == "failed":
        # If a harmless text fails too, the node is broken, and the document must not be marked.
        extractor.extract(HARMLESS.text)
    return edit


def _edit(
    document: Stored,
    settings: IndexSettings,
    keyphrases: Sequence[Keyphrase] = (),
    *,
    skipped: str | None = None,
    failed: str | None = None,
) -> Edit:
    if skipped or failed:
        log.warning("No terms for document %s: %s", printable(document.id), skipped or failed)
    fingerprint = texts.fingerprint(document.source, settings, failed=failed)
    return Edit(document, terms_value(keyphrases, hash=fingerprint, skipped=skipped, failed=failed))
