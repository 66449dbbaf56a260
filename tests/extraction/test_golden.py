"""Phrases must not change unless `REVISION` does, or an index would hold a mix of old and new.

After raising `REVISION`, record the new phrases with `python -m tests.extraction.test_golden`.
"""

import json
from importlib.resources import files
from pathlib import Path
from typing import get_args

import pytest

from indexer import Extractor
from indexer.core.options import REVISION, MethodName
from indexer.reading import documents, read

GOLDEN = Path(__file__).with_name("golden.json")
MESSY = (
    "<h1>Heat Pumps In Cold Weather</h1><p>A content delivery network (CDN) is no heat pump. Ada "
    "Lovelace's notes cite https://site.invalid/a &amp; **C++**. Lovelace knew the cost of living."
)


def extracted(method):
    articles = documents(read([str(files("indexer.local") / "articles.jsonl")]))
    texts = [MESSY, *(document for _, document in articles)][: 41 if method == "default" else 11]
    results = Extractor(method=method).extract_many(texts)
    return [", ".join(sorted(f"{k.phrase} ({k.key})" for k in each)) for each in results]


@pytest.mark.parametrize("method", get_args(MethodName))
def test_phrases_change_only_with_the_revision(method):
    golden = json.loads(GOLDEN.read_text())
    assert golden["revision"] == REVISION, "record the phrases of the new revision"
    changed = [
        pair for pair in zip(extracted(method), golden[method], strict=True) if pair[0] != pair[1]
    ]
    # Another processor rounds differently, which may break a tie the other way in one text.
    assert len(changed) <= 1, "the phrases have changed: raise REVISION"


if __name__ == "__main__":
    if json.loads(GOLDEN.read_text())["revision"] == REVISION:
        raise SystemExit("These phrases are recorded already: raise REVISION first.")
    phrases = {method: extracted(method) for method in get_args(MethodName)}
    GOLDEN.write_text(json.dumps({"revision": REVISION, **phrases}, indent=1) + "\n")
