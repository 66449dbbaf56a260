"""The peers, each set up as its README advises.

Each entry takes a language, which only YAKE heeds, loads its models and returns a function
from documents to ranked phrases.
"""

import functools
from collections.abc import Callable
from typing import Any

from indexer import Document

Extract = Callable[[list[Document]], list[list[str]]]
TOP = 10


def yake(language: str) -> Extract:
    from yake import KeywordExtractor

    extractor = KeywordExtractor(lan=language, n=3, top=TOP)
    return lambda documents: [firsts(extractor.extract_keywords(t)) for t in texts(documents)]


def yake_rust(language: str) -> Extract:
    from yake_rust import Yake

    extractor = Yake(language=language)
    return lambda documents: [firsts(extractor.get_n_best(t, n=TOP)) for t in texts(documents)]


def jieba(_: str) -> Extract:
    from jieba.analyse import extract_tags

    return lambda documents: [extract_tags(text, TOP) for text in texts(documents)]


def pytextrank(_: str) -> Extract:
    import pytextrank  # noqa: F401  It registers the pipe.

    nlp = english([])
    nlp.add_pipe("textrank")
    return lambda documents: [
        [phrase.text for phrase in doc._.phrases[:TOP]] for doc in nlp.pipe(texts(documents))
    ]


def keybert(_: str, *, noun_phrases: bool) -> Extract:
    from keybert import KeyBERT
    from keyphrase_vectorizers import KeyphraseCountVectorizer
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    model = KeyBERT("sentence-transformers/all-MiniLM-L6-v2")
    options: dict[str, Any] = {"keyphrase_ngram_range": (1, 2), "stop_words": "english"}
    if noun_phrases:
        nlp = english(["parser", "attribute_ruler", "lemmatizer", "ner"])
        options = {"vectorizer": KeyphraseCountVectorizer(nlp, stop_words=list(ENGLISH_STOP_WORDS))}
    # All documents in one call, so that each distinct phrase is embedded once.
    return lambda documents: list(
        map(firsts, model.extract_keywords(texts(documents), top_n=TOP, **options))
    )


def english(exclude: list[str]) -> Any:
    from indexer.models.spacy_models import load_spacy_model
    from indexer.text.languages import LANGUAGES

    return load_spacy_model(LANGUAGES["en"].spacy_model, exclude=exclude)


def texts(documents: list[Document]) -> list[str]:
    return [f"{title}. {text}" if title else text for text, title in documents]


def firsts(pairs: list[tuple[str, float]]) -> list[str]:
    return [phrase for phrase, _ in pairs]


PEERS: dict[str, Callable[[str], Extract]] = {
    "yake-rust": yake_rust,
    "yake": yake,
    "jieba": jieba,
    "pytextrank": pytextrank,
    "keybert": functools.partial(keybert, noun_phrases=False),
    "keybert-noun-phrases": functools.partial(keybert, noun_phrases=True),
}
