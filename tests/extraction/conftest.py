import json
from importlib.resources import files

import pytest

from indexer import Document, Extractor


@pytest.fixture(scope="session")
def extractor():
    return Extractor()


@pytest.fixture(scope="session")
def phrases(extractor):
    """The default method's labels for a text, in lower case."""
    return lambda text, title="": [k.phrase.lower() for k in extractor.extract(text, title=title)]


@pytest.fixture(scope="session")
def articles():
    """The demo's model-written articles."""
    lines = (files("indexer.local") / "articles.jsonl").read_text("utf-8").splitlines()
    return [Document(row["text"], row["title"]) for row in map(json.loads, lines)]
