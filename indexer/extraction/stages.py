"""The stages of extraction, in order. Each takes a whole batch of documents."""

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

from threadpoolctl import ThreadpoolController

from indexer.core.documents import Document, Extraction, Topic
from indexer.core.options import Options
from indexer.extraction import labels
from indexer.extraction.method import Batch, load_method
from indexer.extraction.phrase_lists import PhraseLists
from indexer.models.devices import Placement
from indexer.models.encoders import Encoder, load_encoder
from indexer.models.encoders.static import Static
from indexer.models.hub import files_digest, model_folder, weights_digest
from indexer.models.tagger.distilled import DistilledTagger
from indexer.text.japanese import Sudachi
from indexer.text.languages import LANGUAGES, Language
from indexer.text.lexicon import WordVectors
from indexer.text.reader import TextReader
from indexer.text.tagged import Texts
from indexer.text.tags import letter


class TopicSource(Protocol):
    """What extraction needs of `indexer.vocabulary.Vocabulary`."""

    def assign(self, texts: Texts, language: Language) -> Iterator[list[Topic]]: ...


class Stages:
    def __init__(self, options: Options, placement: Placement) -> None:
        self.options, self.placement = options, placement
        self.language = LANGUAGES[options.language]
        self.method = load_method(options.method)
        self.lists = PhraseLists(options)
        self.thread_pools = ThreadpoolController().select(user_api="blas")
        is_static, needs_vectors = options.encoder == "static", self.method.needs_vectors(options)
        self.encoder_model = (
            options.model or self.language.model if needs_vectors and not is_static else None
        )
        chosen = options.model if options.encoder != "elmo" else None
        needs_static = self.method.needs_static_vectors or (needs_vectors and is_static)
        self.static_model = chosen or self.language.model if needs_static else None

    @functools.cached_property
    def reader(self) -> TextReader:
        static = Static(model_folder(self.static_model)) if self.static_model else None
        return text_reader(self.language, static)

    @functools.cached_property
    def encoder(self) -> Encoder | None:
        model = self.encoder_model
        return load_encoder(self.options.encoder, model, self.placement) if model else None

    @functools.cached_property
    def weights(self) -> str:
        """A digest of the models that these options use, which are fetched if need be."""
        encoder: str | None
        if self.options.encoder == "elmo" and self.encoder_model:
            encoder = files_digest(
                sorted(Path(self.encoder_model).expanduser().glob("*weights.hdf5"))
            )
        else:
            encoder = self.encoder_model and weights_digest(self.encoder_model)
        static = self.static_model and weights_digest(self.static_model)
        return "+".join(dict.fromkeys(filter(None, (static, encoder)))) or "none"

    def extract(
        self, documents: Sequence[Document], vocabulary: TopicSource | None = None
    ) -> list[Extraction]:
        # Each core runs its own process, so extra BLAS threads would only compete for it.
        with self.thread_pools.limit(limits=1):
            batch = self.analyse(documents)
            ranking = self.method.rank(batch)
        texts, chosen = batch.texts, self.method.choose(batch.texts, ranking, self.options.top)
        topics = vocabulary.assign(texts, self.language) if vocabulary else ([] for _ in documents)
        return list(map(Extraction, labels.keyphrases(texts, ranking, chosen), topics))

    def topics(self, documents: Sequence[Document], vocabulary: TopicSource) -> list[list[Topic]]:
        with self.thread_pools.limit(limits=1):
            return list(vocabulary.assign(self.reader.read(documents), self.language))

    def analyse(self, documents: Sequence[Document]) -> Batch:
        texts = self.reader.read(documents)
        candidates = self.method.candidates(texts, self.language, self.lists, self.options.top)
        static = self.reader.lexicon.static
        return Batch(texts, candidates, static, self.encoder, self.language, self.options)


def text_reader(language: Language, static: WordVectors | None = None) -> TextReader:
    if language.tagger == "sudachi":
        return TextReader(language, Sudachi(language), static)
    if language.tagger == "distilled":
        return TextReader(language, DistilledTagger(language.code), static)
    from indexer.models.tagger.network import Network

    return TextReader(language, Network(language.spacy_model, letter), static)
