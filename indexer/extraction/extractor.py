"""The public way in: documents to keyphrases, in batches, on one core or many."""

import dataclasses
import functools
import itertools
import logging
import threading
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

from indexer.core.documents import MAX_CHARACTERS, Document, Keyphrase
from indexer.core.errors import IndexerError
from indexer.core.options import Device, Options
from indexer.core.pool import Pool, cores
from indexer.extraction.stages import Pipeline
from indexer.models.devices import device_for

log = logging.getLogger(__name__)

Input = Document | str | Mapping[str, Any]

BATCH_DOCUMENTS = 64
BATCH_CHARACTERS = 64_000
WORTH_A_POOL = 12
"""With static vectors, fewer batches than this are done before other processes could start."""
GPU_BATCHES = 8


class Extractor:
    """Extracts keyphrases. A document's result depends on its text and the options alone.

    Any field of `Options` may be given by name: `Extractor(top=5, language="fr")`.
    `jobs` is the number of processes, and None means one a core. Models load on first use.
    """

    def __init__(
        self,
        options: Options | None = None,
        *,
        device: Device = "auto",
        jobs: int | None = 1,
        **changes: Any,
    ) -> None:
        if jobs is not None and jobs < 1:
            raise IndexerError(f"jobs is {jobs}: choose 1 or more, or None for every core.")
        self.options = dataclasses.replace(options or Options(), **changes)
        self.jobs = jobs or cores()
        self.device = device_for(self.options, device)
        if self.options.encoder != "static":
            log.info("The %s encoder runs on the device %s.", self.options.encoder, self.device)
        self.pipeline = Pipeline(self.options, self.device)
        self.pool: Pool | None = None
        self.lock = threading.Lock()  # The word caches serve one thread at a time.

    def extract(self, text: str, *, title: str = "") -> list[Keyphrase]:
        return next(self.extract_many([Document(text, title)]))

    def extract_many(self, documents: Iterable[Input]) -> Iterator[list[Keyphrase]]:
        """Lazily give the phrases of each text, `Document` or mapping with "text" and "title"."""
        if isinstance(documents, str):
            raise IndexerError("extract_many takes many documents. For one text, use extract.")
        batches = batched(map(as_document, documents))
        if self.jobs > 1:
            first = list(itertools.islice(batches, WORTH_A_POOL))
            batches = itertools.chain(first, batches)
            pays_soon = self.pool is not None or self.options.encoder != "static"
            if len(first) >= (2 if pays_soon else WORTH_A_POOL):
                yield from self.in_parallel(batches)
                return
        for batch in batches:
            with self.lock:
                results = self.pipeline.extract(batch)
            yield from results

    def in_parallel(self, batches: Iterable[list[Document]]) -> Iterator[list[Keyphrase]]:
        if self.pool is None:
            self.pool = Pool(functools.partial(Pipeline, self.options, "cpu"), self.jobs)
        if self.device == "cpu" or self.pipeline.encoder is None:
            yield from itertools.chain.from_iterable(self.pool.map(Pipeline.extract, batches))
            return
        # The children tag the next documents while this process encodes on the GPU.
        analyses = self.pool.map(Pipeline.analyse, batches)
        while group := list(itertools.islice(analyses, GPU_BATCHES)):
            with self.lock:
                results = self.pipeline.finish(list(itertools.chain(*group)))
            yield from results

    def load(self) -> Self:
        """Fetch and load the models now, instead of on first use."""
        self.extract("Keyphrase extraction loads its models.")
        return self

    def close(self) -> None:
        """End the processes of `jobs`. They also end with the program."""
        if self.pool:
            self.pool.close()
            self.pool = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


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


def batched(documents: Iterable[Document]) -> Iterator[list[Document]]:
    batch: list[Document] = []
    characters = 0
    for document in documents:
        batch.append(document)
        characters += len(document.text) + len(document.title)
        if len(batch) == BATCH_DOCUMENTS or characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
