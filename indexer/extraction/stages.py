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
from indexer.extraction import selection
from indexer.extraction.candidates import Candidates
from indexer.extraction.method import Ranking, Subject, load_method
from indexer.extraction.phrase_lists import PhraseLists
from indexer.models.encoders import Encoder, load_encoder
from indexer.models.tagger.network import Network
from indexer.text.japanese import Sudachi
from indexer.text.languages import LANGUAGES, Language
from indexer.text.tagged import Text, TextReader
from indexer.text.tags import letter


class Analysis(NamedTuple):
    """The results that need no encoder, which CPU processes can prepare for a GPU."""

    text: Text
    candidates: Candidates


class Stages:
    def __init__(self, options: Options, device: Device) -> None:
        self.options = options
        self.device = device
        self.language = LANGUAGES[options.language]
        self.method = load_method(options.method)
        self.encoding = self.method.encoding(options)
        self.lists = PhraseLists(options)
        self.thread_pools = ThreadpoolController()

    @functools.cached_property
    def reader(self) -> TextReader:
        return text_reader(self.language)

    @functools.cached_property
    def encoder(self) -> Encoder | None:
        """The chosen encoder, if the method passes text through it."""
        if not self.encoding:
            return None
        options = self.options
        return load_encoder(options.encoder, options.model or self.language.model, self.device)

    @functools.cached_property
    def static(self) -> Encoder | None:
        """Static word vectors, if the method needs them whichever encoder is chosen."""
        if not self.method.needs_static_vectors:
            return None
        chosen = None if self.options.encoder == "elmo" else self.options.model
        return load_encoder("static", chosen or self.language.model, "cpu")

    @functools.cached_property
    def centre(self) -> Floats | float:
        """The component that a contextual encoder's vectors share, which inflates cosines."""
        is_centred = self.encoding and self.encoding.centred and self.options.encoder != "static"
        if not (is_centred and self.encoder):
            return 0.0
        (vectors,) = self.encoder.encode([sorted(self.language.generic_words)])
        centre: Floats = vectors.mean(0)
        return centre

    def extract(self, documents: Sequence[Document]) -> list[list[Keyphrase]]:
        return self.finish(self.analyse(documents))

    def analyse(self, documents: Sequence[Document]) -> list[Analysis]:
        find, top = self.method.candidates, self.options.top
        texts = self.reader.read(documents)
        return [Analysis(text, find(text, self.language, self.lists, top)) for text in texts]

    def finish(self, analyses: Sequence[Analysis]) -> list[list[Keyphrase]]:
        ranked = ((subject.text, self.rank(subject)) for subject in self.subjects(analyses))
        # Each core runs its own process, so extra BLAS threads would only compete for it.
        with self.thread_pools.limit(limits=1, user_api="blas"):
            return [selection.keyphrases(*pair, self.choose(*pair)) for pair in ranked]

    def rank(self, subject: Subject) -> Ranking:
        if not subject.candidates:
            return Ranking(subject.candidates, np.empty(0))
        return self.method.rank(subject)

    def subjects(self, analyses: Sequence[Analysis]) -> Iterator[Subject]:
        """Yield a subject for each analysis. Rank each before taking the next, because they read
        from one stream of vectors so that a GPU can batch them.
        """
        read = [self.passages(text) if candidates else [] for text, candidates in analyses]
        stream = self.encoder.encode(itertools.chain(*read)) if self.encoder else iter(())
        for (text, candidates), passages in zip(analyses, read, strict=True):
            encoded = (vectors - self.centre for vectors in itertools.islice(stream, len(passages)))
            yield Subject(text, candidates, encoded, self.static, self.language, self.options)

    def choose(self, text: Text, ranking: Ranking) -> list[int]:
        return list(itertools.islice(self.method.choose(text, ranking), self.options.top))

    def passages(self, text: Text) -> list[list[str]]:
        return self.encoding.passages(text, self.encoder) if self.encoding and self.encoder else []


def text_reader(language: Language) -> TextReader:
    if language.tagger == "sudachi":
        return TextReader(language, Sudachi(language))
    return TextReader(language, Network(language.spacy_model, letter))
