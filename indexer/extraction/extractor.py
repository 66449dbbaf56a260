"""The public `Extractor`, which batches documents and runs them on one core or many."""

import dataclasses
import functools
import itertools
import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, Self, TypeVar

from indexer.core.batching import batched
from indexer.core.documents import MAX_CHARACTERS, Document, Keyphrase
from indexer.core.errors import IndexerError
from indexer.core.options import Device, Options
from indexer.core.pool import ProcessDied, ProcessPool, cores
from indexer.extraction.stages import Stages
from indexer.models.devices import device_for

log = logging.getLogger(__name__)

T = TypeVar("T")
Stage = Callable[[Stages, list[Document]], T]
Input = Document | str | Mapping[str, Any]

BATCH_DOCUMENTS = 64
BATCH_CHARACTERS = 64_000
MIN_POOLED_BATCHES = 12
"""With static vectors, fewer batches than this finish before child processes could start."""
GPU_BATCHES = 8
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
        self.stages = Stages(self.options, self.device)
        self.pool: ProcessPool | None = None
        self.lock = threading.Lock()  # The word caches are not thread-safe.

    def extract(self, text: str, *, title: str = "") -> list[Keyphrase]:
        return next(self.extract_many([Document(text, title)]))

    def extract_many(self, documents: Iterable[Input]) -> Iterator[list[Keyphrase]]:
        """Lazily yield the keyphrases of each string, `Document` or {"text", "title"} mapping."""
        if isinstance(documents, str | Mapping | Document):
            raise IndexerError("extract_many takes a list of documents. For one, use extract.")
        batches = batched(
            map(as_document, documents),
            max_count=BATCH_DOCUMENTS,
            max_size=BATCH_CHARACTERS,
            size_of=lambda document: len(document.text) + len(document.title),
        )
        if self.jobs > 1:
            first = list(itertools.islice(batches, MIN_POOLED_BATCHES))
            batches = itertools.chain(first, batches)
            pays_soon = self.pool is not None or self.options.encoder != "static"
            if len(first) >= (2 if pays_soon else MIN_POOLED_BATCHES):
                yield from self.in_parallel(batches)
                return
        for batch in batches:
            with self.lock:
                results = self.stages.extract(batch)
            yield from results

    def in_parallel(self, batches: Iterable[list[Document]]) -> Iterator[list[Keyphrase]]:
        if self.device == "cpu" or self.stages.encoder is None:
            yield from itertools.chain.from_iterable(self.in_children(Stages.extract, batches))
            return
        # The children tag the next documents while this process encodes on the GPU.
        for group in batched(self.in_children(Stages.analyse, batches), max_count=GPU_BATCHES):
            with self.lock:
                results = self.stages.finish(list(itertools.chain(*group)))
            yield from results

    def in_children(self, stage: Stage[T], batches: Iterable[list[Document]]) -> Iterator[T]:
        pool = self.pool = self.pool or ProcessPool(functools.partial(start_child, self.options))

        def run(batch: list[Document]) -> T:
            for _ in range(TRIES_PER_BATCH):
                with suppress(ProcessDied):
                    result: T = pool.call(run_in_child, stage, batch)
                    return result
            raise IndexerError(
                "Extraction processes keep dying. Use fewer jobs if memory is short. A script "
                'that asks for several jobs needs an `if __name__ == "__main__":` guard.'
            )

        return pool.map(run, batches, jobs=self.jobs)

    def load(self) -> Self:
        """Fetch and load the models now, instead of on first use."""
        self.extract("Keyphrase extraction loads its models.")
        return self

    def close(self) -> None:
        """Stop the child processes. They also stop when the program ends."""
        if self.pool:
            self.pool.close()
            self.pool = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


child_stages: Stages
"""Set in each child process, which loads the models once and keeps them."""


def start_child(options: Options) -> None:
    global child_stages
    child_stages = Stages(options, "cpu")


def run_in_child(stage: Stage[T], batch: list[Document]) -> T:
    return stage(child_stages, batch)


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
