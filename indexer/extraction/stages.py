"""The stages of extraction, in order, in one process."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from indexer.core.arrays import Floats
from indexer.core.documents import Document, Keyphrase
from indexer.core.options import Device, Options
from indexer.extraction import selection, sif
from indexer.extraction.candidates import Candidates
from indexer.extraction.default.selection import distinct
from indexer.extraction.method import Ranking, Subject
from indexer.extraction.papers import METHODS
from indexer.extraction.phrase_lists import Finder
from indexer.models.encoders import Encoder, load_encoder
from indexer.text.languages import LANGUAGES
from indexer.text.tagged import Reader, Text

OPENING = 250


class Analysis(NamedTuple):
    """All that needs no encoder, and so can be done by CPUs for a GPU."""

    text: Text
    candidates: Candidates


class Pipeline:
    def __init__(self, options: Options, device: Device) -> None:
        self.options = options
        self.device = device
        self.language = LANGUAGES[options.language]
        self.finder = Finder(options)
        self.thread_pools = ThreadpoolController()

    @functools.cached_property
    def reader(self) -> Reader:
        return Reader(self.language)

    @functools.cached_property
    def encoder(self) -> Encoder | None:
        """The chosen encoder, if the method passes text through it."""
        options = self.options
        if (
            options.method in ("multipartite", "textrank")
            or (options.method == "key2vec" and options.phrase_vectors)
            or (options.method == "default" and options.encoder == "static")
        ):
            return None
        return load_encoder(options.encoder, options.model or self.language.model, self.device)

    @functools.cached_property
    def static(self) -> Encoder | None:
        """The default method reads all of a text through static vectors, whatever the encoder."""
        if self.options.method != "default":
            return None
        chosen = None if self.options.encoder == "elmo" else self.options.model
        return load_encoder("static", chosen or self.language.model, "cpu")

    @functools.cached_property
    def centre(self) -> Floats | float:
        """What a contextual encoder's vectors all share. Left in, it makes every cosine high."""
        if not self.encoder or self.options.encoder == "static" or self.options.method == "default":
            return 0.0
        (vectors,) = self.encoder.encode([sorted(self.language.generic_words)])
        centre: Floats = vectors.mean(0)
        return centre

    def extract(self, documents: Sequence[Document]) -> list[list[Keyphrase]]:
        return self.finish(self.analyse(documents))

    def analyse(self, documents: Sequence[Document]) -> list[Analysis]:
        return [Analysis(text, self.finder.find(text)) for text in self.reader.read(documents)]

    def finish(self, analyses: Sequence[Analysis]) -> list[list[Keyphrase]]:
        ranked = ((subject.text, self.rank(subject)) for subject in self.subjects(analyses))
        # Each core has its own process, and BLAS threads that wait for a core only spin.
        with self.thread_pools.limit(limits=1, user_api="blas"):
            return [selection.keyphrases(*pair, self.choose(*pair)) for pair in ranked]

    def rank(self, subject: Subject) -> Ranking:
        if not subject.candidates:
            return Ranking(subject.candidates, np.empty(0))
        return METHODS[self.options.method](subject)

    def subjects(self, analyses: Sequence[Analysis]) -> Iterator[Subject]:
        """Each must be used before the next: they share one stream, so that a GPU can batch."""
        read = [self.passages(text) if candidates else [] for text, candidates in analyses]
        stream = self.encoder.encode(itertools.chain(*read)) if self.encoder else iter(())
        for (text, candidates), passages in zip(analyses, read, strict=True):
            encoded = (vectors - self.centre for vectors in itertools.islice(stream, len(passages)))
            yield Subject(text, candidates, encoded, self.static, self.language, self.options)

    def passages(self, text: Text) -> list[list[str]]:
        if self.encoder is None:
            return []
        if self.options.method == "default":
            return [text.words[: self.encoder.reach(text.words[:OPENING])]]
        return list(sif.passages(text))

    def choose(self, text: Text, ranking: Ranking) -> list[int]:
        is_default = self.options.method == "default"
        order = distinct(text, ranking) if is_default else selection.best_first(ranking)
        return list(itertools.islice(order, self.options.top))
