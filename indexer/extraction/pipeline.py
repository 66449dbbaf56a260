"""The stages that depend on the language, with that language's models."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from indexer.core.documents import Document, Extraction, Topic
from indexer.core.errors import require_extra
from indexer.core.options import LanguageCode, Options
from indexer.extraction import labels
from indexer.extraction.method import Batch, load_method
from indexer.extraction.phrase_lists import PhraseLists
from indexer.models.devices import Placement
from indexer.models.encoders import Encoder, load_encoder
from indexer.models.encoders.static import FirstLayer, SpacyVectors
from indexer.models.encoders.summaries import packed
from indexer.models.hub import files_digest, model_folder, weights_digest
from indexer.models.tagger.bundled import BundledTagger
from indexer.models.tagger.fetched import FetchedTagger
from indexer.text.languages import LANGUAGES, Language
from indexer.text.lexicon import WordVectors
from indexer.text.reader import TextReader
from indexer.text.segmenters import SEGMENTERS
from indexer.text.tagged import Texts
from indexer.text.tags import letter


class TopicSource(Protocol):
    """What extraction needs of `indexer.vocabulary.Vocabulary`."""

    def assign(self, texts: Texts, language: Language) -> Iterator[list[Topic]]: ...


class Pipeline:
    """Takes cleaned documents in one language. Models load on first use."""

    def __init__(self, options: Options, code: LanguageCode, placement: Placement) -> None:
        self.options, self.placement = replace(options, language=code), placement
        self.language = language = LANGUAGES[code]
        self.method = load_method(options.method)
        self.lists = PhraseLists(self.options)
        is_static, needs_vectors = options.encoder == "static", self.method.needs_vectors(options)
        self.encoder_model = (
            options.model or language.model if needs_vectors and not is_static else None
        )
        self.needs_static = self.method.needs_static_vectors or (needs_vectors and is_static)
        chosen = options.model if options.encoder != "elmo" else None
        usual = language.model if language.static_from == "model" else None
        self.static_model = chosen or usual if self.needs_static else None

    @functools.cached_property
    def reader(self) -> TextReader:
        require_installed(self.language)
        if self.static_model:
            return text_reader(self.language, FirstLayer(model_folder(self.static_model)))
        static = SpacyVectors(self.language.spacy_model) if self.needs_static else None
        return text_reader(self.language, static)

    @functools.cached_property
    def encoder(self) -> Encoder | None:
        model = self.encoder_model
        return load_encoder(self.options.encoder, model, self.placement) if model else None

    @functools.cached_property
    def weights(self) -> str:
        """A digest of the models that the user can choose, which are fetched if need be."""
        encoder: str | None
        if self.options.encoder == "elmo" and self.encoder_model:
            folder = Path(self.encoder_model).expanduser()
            encoder = files_digest(sorted(folder.glob("*weights.hdf5")))
        else:
            encoder = self.encoder_model and weights_digest(self.encoder_model)
        static = self.static_model and weights_digest(self.static_model)
        return "+".join(dict.fromkeys(filter(None, (static, encoder)))) or "none"

    def extract(
        self, prose: Sequence[Document], vocabulary: TopicSource | None
    ) -> list[Extraction]:
        batch = self.analyse(prose)
        texts, ranking = batch.texts, self.method.rank(batch)
        chosen = self.method.choose(texts, ranking, self.options.top)
        topics = vocabulary.assign(texts, self.language) if vocabulary else ([] for _ in prose)
        found = ranking.vectors if self.options.encoder == "contextual" else None
        vectors = [None] * len(prose) if found is None else map(packed, found)
        rows = zip(labels.keyphrases(texts, ranking, chosen), topics, vectors, strict=True)
        return [Extraction(k, t, self.language.code, vector=vector) for k, t, vector in rows]

    def topics(self, prose: Sequence[Document], vocabulary: TopicSource) -> list[Extraction]:
        """Topics alone, which need no encoder and no ranking."""
        found = vocabulary.assign(self.reader.read(prose), self.language)
        return [Extraction([], topics, self.language.code) for topics in found]

    def analyse(self, prose: Sequence[Document]) -> Batch:
        texts = self.reader.read(prose)
        candidates = self.method.candidates(texts, self.language, self.lists, self.options.top)
        static = self.reader.lexicon.static
        return Batch(texts, candidates, static, self.encoder, self.language, self.options)


def text_reader(language: Language, static: WordVectors | None = None) -> TextReader:
    require_installed(language)
    if language.segmenter:
        return TextReader(language, SEGMENTERS[language.segmenter](language), static)
    if language.tagger == "bundled":
        return TextReader(language, BundledTagger(language.code), static)
    return TextReader(language, FetchedTagger(language.spacy_model, letter), static)


def require_installed(language: Language) -> None:
    if language.extra:
        require_extra(*language.extra, language.name)
