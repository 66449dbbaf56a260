from importlib.resources import files

import pytest

from indexer import Extractor
from indexer.reading import documents, read
from indexer.vocabulary import read_vocabulary

ARTICLES = str(files("indexer.local") / "articles.jsonl")


@pytest.fixture(scope="session")
def articles():
    return [document for _, document in documents(read([ARTICLES]))]


@pytest.fixture(scope="session")
def topics():
    """The labels that a vocabulary gives to a text."""
    extractor = Extractor()

    def assign(vocabulary, text, title=""):
        extractor.vocabulary = vocabulary
        return [
            each.label for each in next(extractor.results([{"text": text, "title": title}])).topics
        ]

    return assign


@pytest.fixture
def from_text(tmp_path):
    def saved_and_read(text, encoding="utf-8"):
        (file := tmp_path / "vocabulary").write_bytes(text.encode(encoding))
        return read_vocabulary(file)

    return saved_and_read
