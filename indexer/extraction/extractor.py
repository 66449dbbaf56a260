"""The public `Extractor`, which batches documents and runs them on one core or many."""

import dataclasses
import functools
import itertools
import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, Self

from indexer.core.batching import batched
from indexer.core.documents import MAX_CHARACTERS, Document, Extraction, Keyphrase
from indexer.core.errors import IndexerError, NotFetched
from indexer.core.options import Device, EncoderName, Options
from indexer.core.pool import ProcessDied, ProcessPool, cores
from indexer.extraction.pipeline import TopicSource
from indexer.extraction.stages import Stages
from indexer.models.devices import Placement, device_for
from indexer.models.gpu import GpuAddress, GpuProcess

log = logging.getLogger(__name__)

Input = Document | str | Mapping[str, Any]

BATCH_DOCUMENTS = {"static": 256, "contextual": 64, "elmo": 64}
BATCH_CHARACTERS = 200_000
MIN_POOLED_BATCHES = 24
"""With static vectors, fewer batches than this finish before child processes could start."""
TRIES_PER_BATCH = 2


class Extractor:
    """Extracts keyphrases. A document's result depends on its text and the options alone.

    Any field of `Options` may be given by name: `Extractor(top=5, language="fr")`. `jobs` is the
    number of processes, and None means one per core. Models load on first use.
    """

    def __init__(
        self,
        options: Options | None = None,
        *,
        device: Device | GpuAddress = "auto",
        jobs: int | None = 1,
        vocabulary: TopicSource | None = None,
        **changes: Any,
    ) -> None:
        if jobs is not None and jobs < 1:
            raise IndexerError(f"jobs is {jobs}: choose 1 or more, or None for every core.")
        self.options = dataclasses.replace(options or Options(), **changes)
        self.jobs, self.vocabulary = jobs or cores(), vocabulary
        self.device = placement = device_for(self.options, device)
        if self.options.encoder != "static" and isinstance(placement, str):
            log.info("The %s encoder runs on the device %s.", self.options.encoder, placement)
        self.gpu = GpuProcess() if placement == "cuda" and self.jobs > 1 else None
        self.stages = Stages(self.options, self.gpu.address if self.gpu else placement)
        self.pool: ProcessPool | None = None
        self.lock = threading.Lock()  # The lexicon is not thread-safe.

    def extract(self, text: str, *, title: str = "") -> list[Keyphrase]:
        return next(self.extract_many([Document(text, title)]))

    def extract_many(self, documents: Iterable[Input]) -> Iterator[list[Keyphrase]]:
        """Lazily yield the keyphrases of each string, `Document` or {"text", "title"} mapping.

        A text in a language that is not supported has none.
        """
        return (_raised(each).keyphrases for each in self.results(documents))

    def results(self, documents: Iterable[Input]) -> Iterator[Extraction]:
        """Like `extract_many`, but with each document's topics and language, or why it has none."""
        if isinstance(documents, str | Mapping | Document):
            raise IndexerError("extract_many takes a list of documents. For one, use extract.")
        waiting = batches(map(as_document, documents), self.options.encoder)
        if self.gpu:
            self.gpu.start()
        if self.jobs > 1:
            needed = 2 if self.pool or self.stages.main.encoder_model else MIN_POOLED_BATCHES
            first = list(itertools.islice(waiting, needed))
            waiting = itertools.chain(first, waiting)
            if len(first) == needed:
                yield from itertools.chain.from_iterable(self.in_children(waiting))
                return
        for batch in waiting:
            with self.lock:
                results = self.stages.extract(batch, self.vocabulary)
            yield from results

    def topics_many(self, documents: Iterable[Input]) -> Iterator[Extraction]:
        """Like `results` without the keyphrases, so that no encoder and no ranking is needed."""
        if not self.vocabulary:
            raise IndexerError("Topics need a vocabulary: pass one to the Extractor.")
        for batch in batches(map(as_document, documents)):
            with self.lock:
                results = self.stages.topics(batch, self.vocabulary)
            yield from results

    def in_children(self, waiting: Iterable[list[Document]]) -> Iterator[list[Extraction]]:
        start = functools.partial(start_child, self.options, self.stages.placement, self.vocabulary)
        pool = self.pool = self.pool or ProcessPool(start)

        def run(batch: list[Document]) -> list[Extraction]:
            for _ in range(TRIES_PER_BATCH):
                with suppress(ProcessDied):
                    return pool.call(extract_in_child, batch)
            raise IndexerError(
                "Extraction processes keep dying. Use fewer jobs if memory is short. A script "
                'that asks for several jobs needs an `if __name__ == "__main__":` guard.'
            )

        return pool.map(run, waiting, jobs=self.jobs)

    def load(self) -> Self:
        """Fetch and load the main language's models now, instead of on first use."""
        self.extract("Keyphrases")  # Too short to be taken for anything but the main language.
        return self

    def close(self) -> None:
        """Stop the child processes. They also stop when the program ends."""
        if self.pool:
            self.pool.close()
            self.pool = None
        if self.gpu:
            self.gpu.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


child_extract: Callable[[list[Document]], list[Extraction]]
"""Set in each child process, which loads the models once and keeps them."""


def start_child(options: Options, placement: Placement, vocabulary: TopicSource | None) -> None:
    global child_extract
    child_extract = functools.partial(Stages(options, placement).extract, vocabulary=vocabulary)


def extract_in_child(batch: list[Document]) -> list[Extraction]:
    return child_extract(batch)


def _raised(found: Extraction) -> Extraction:
    if found.failed:
        raise NotFetched(f"A document cannot be read: {found.failed}")
    return found


def batches(
    documents: Iterable[Document], encoder: EncoderName = "static"
) -> Iterator[list[Document]]:
    return batched(
        documents,
        max_count=BATCH_DOCUMENTS[encoder],
        max_size=BATCH_CHARACTERS,
        size_of=lambda document: len(document.text) + len(document.title),
    )


def as_document(given: Input) -> Document:
    if isinstance(given, str):
        given = Document(given)
    elif isinstance(given, Mapping) and ("text" in given or "title" in given):
        given = Document(given.get("text") or "", given.get("title") or "")
    if not isinstance(given, Document) or not all(isinstance(part, str) for part in given):
        raise IndexerError(
            'A document is a string, a Document, or a mapping with "text" and "title" strings.'
        )
    if (length := len(given.text) + len(given.title)) > MAX_CHARACTERS:
        raise IndexerError(
            f"A text has {length:,} characters, and the limit is {MAX_CHARACTERS:,}: split it."
        )
    return given
