"""Working out each document's terms, with as little extraction as its earlier terms allow."""

import functools
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from indexer.cluster import texts
from indexer.cluster.settings import IndexSettings
from indexer.cluster.stored import Stored
from indexer.cluster.terms import same_terms, terms_value
from indexer.core.documents import MAX_CHARACTERS, Document, Extraction, Topic
from indexer.core.errors import IndexerError, Unavailable
from indexer.core.options import Device, Options
from indexer.core.printing import printable
from indexer.models.gpu import GpuAddress
from indexer.sinks.sink import Edit
from indexer.vocabulary import Vocabulary

if TYPE_CHECKING:
    from indexer import Extractor

log = logging.getLogger(__name__)

MAX_CRASHES = 2
"""A document is marked as failed after this many crashes. A single one may have another cause."""
LONGEST_REASON = 300
TOO_LONG = Extraction([], [], skipped=f"the text is over {MAX_CHARACTERS:,} characters")
CRASHING = Extraction([], [], failed="extracting it killed the process, twice")

Terms = dict[str, Any]


class Suspects(Protocol):
    """Counts the attempts at each document of a range, in a place that survives a crash."""

    def enter(self, seq_no: int) -> int:
        """Count an attempt, and return how many earlier ones never finished."""

    def leave(self, seq_no: int) -> None: ...


@functools.lru_cache(maxsize=4)
def loaded(options: Options, device: Device | GpuAddress) -> Extractor:
    from indexer import Extractor

    return Extractor(options, device=device).load()


@dataclass(frozen=True)
class Editor:
    settings: IndexSettings
    options: Options
    """With the phrase lists."""
    vocabulary: Vocabulary | None
    device: Device | GpuAddress
    suspects: Suspects | None = None

    def needed(self, earlier: Sequence[Edit]) -> list[Edit]:
        """Bring the terms up to date, and leave out the edits that would then change nothing."""
        if not self.settings.enabled:
            return [edit for edit in earlier if not edit.is_held]
        marked, reusable, others = [], [], []
        for edit in earlier:
            if edit.outcome != "written":
                marked.append(edit)
            elif (
                edit.terms
                and edit.terms.get("lists", "") == self.settings.lists
                and not self.suspects
            ):
                reusable.append(edit)
            else:
                others.append(edit)
        edits = [edit for edit in marked if not edit.is_held]
        documents = [edit.document for edit in others]
        for edit, terms in zip(
            [*reusable, *others],
            [*self._reassigned(reusable), *self._extracted(documents)],
            strict=True,
        ):
            if not (edit.is_held and edit.terms and same_terms(edit.terms, terms)):
                edits.append(Edit(edit.document, terms))
        return edits

    @functools.cached_property
    def _extractor(self) -> Extractor:
        extractor = loaded(self.options, self.device)
        if self.settings.weights not in ("", weights := extractor.stages.main.weights):
            raise IndexerError(
                f"This node's model files ({weights}) differ from the index's "
                f"({self.settings.weights}). Copy INDEXER_HOME/models from a node that has those, "
                "or pass --model to `indexer reindex` here to extract everything again with these."
            )
        extractor.vocabulary = self.vocabulary
        return extractor

    def _reassigned(self, edits: Sequence[Edit]) -> list[Terms]:
        """The earlier keyphrases, with the present vocabulary's topics."""
        found: Iterable[Extraction] = (Extraction([], []) for _ in edits)
        if edits and self.vocabulary:
            found = self._extractor.topics_many(self._text(edit.document) for edit in edits)
        return [
            self._terms(edit.document, each)
            if each.failed or each.skipped
            else self._with_topics(edit.terms or {}, each.topics)
            for edit, each in zip(edits, found, strict=True)
        ]

    def _extracted(self, documents: Sequence[Stored]) -> list[Terms]:
        pairs = [(document, self._text(document)) for document in documents]
        readable = [(d, text) for d, text in pairs if sum(map(len, text)) <= MAX_CHARACTERS]
        found = dict(zip((d.seq_no for d, _ in readable), self._of_batch(readable), strict=True))
        return [found.get(d.seq_no) or self._terms(d, TOO_LONG) for d in documents]

    def _of_batch(self, pairs: Sequence[tuple[Stored, Document]]) -> list[Terms]:
        if not pairs:
            return []
        extractor = self._extractor
        if not self.suspects:
            try:
                results = extractor.results(text for _, text in pairs)
                return [self._terms(d, each) for (d, _), each in zip(pairs, results, strict=True)]
            except Unavailable:
                raise
            except Exception:
                log.warning("Extraction failed for a batch. Taking its documents one at a time.")
        return [self._alone(*pair) for pair in pairs]

    def _alone(self, document: Stored, text: Document) -> Terms:
        if self.suspects and self.suspects.enter(document.seq_no) >= MAX_CRASHES:
            return self._terms(document, CRASHING)
        try:
            return self._terms(document, next(self._extractor.results([text])))
        except Unavailable:
            raise  # The GPU is at fault, and not the document.
        except Exception as error:
            # If a harmless text fails too, the node is broken, and the document must not be marked.
            self._extractor.load()
            return self._terms(
                document, Extraction([], [], failed=f"{type(error).__name__}: {error}")
            )
        finally:
            if self.suspects:
                self.suspects.leave(document.seq_no)

    def _text(self, document: Stored) -> Document:
        return texts.document(document.source, self.settings)

    def _terms(self, document: Stored, found: Extraction) -> Terms:
        if found.failed:
            log.warning("No terms for document %s: %s", printable(document.id), found.failed)
        terms = terms_value(
            found.keyphrases,
            hash=texts.fingerprint(
                document.source, self.settings, reason=found.skipped or found.failed
            ),
            lists=self.settings.lists,
            language=found.language,
            vector=found.vector,
            skipped=found.skipped,
            failed=found.failed and printable(found.failed, LONGEST_REASON),
        )
        return self._with_topics(terms, found.topics)

    def _with_topics(self, terms: Terms, topics: Sequence[Topic]) -> Terms:
        labels, vocabulary = [topic.label for topic in topics], self.vocabulary
        within = (
            vocabulary.with_ancestors(labels) if vocabulary and vocabulary.has_hierarchy else []
        )
        return {**terms, "topic": labels, "within": within}
