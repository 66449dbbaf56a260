"""A rough idea of a text's words. The server's analyzers have the last say on what matches."""

import itertools
import re
from collections.abc import Iterator

from indexer.extraction.keys import finish
from indexer.search.collection import Collection

# A character of a script without spaces costs the server about one term, as a word does.
UNSPACED = r"\u3040-\u9fff\uac00-\ud7af"
WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")
KEY_PART = re.compile(rf"[{UNSPACED}]|[^ {UNSPACED}]+")

CLAUSES = 1024
"""The most terms in one query, on OpenSearch and on the smallest Elasticsearch node."""
MAX_CHARACTERS = 5_000
LONGEST_KEY = 5
"""In words. Without spaces, three characters count for one."""


def shortened(query: str, words: int) -> str:
    """The start of `query`, up to the given number of words."""
    beyond = next(itertools.islice(WORD.finditer(query), words, None), None)
    return query[: min(beyond.start() if beyond else len(query), MAX_CHARACTERS)].strip()


def content_words(text: str, collection: Collection) -> list[str]:
    stop_words = collection.language.stop_words
    return [word for word in WORD.findall(text.lower()) if word not in stop_words]


def keys_within(query: str, collection: Collection) -> list[str]:
    """The key of each run of words that could be a keyphrase."""
    parts = KEY_PART.findall(collection.key(query))
    keys = (collection.synonyms.get(key, key) for key in _runs(parts, collection))
    return list(dict.fromkeys(keys))


def _runs(parts: list[str], collection: Collection) -> Iterator[str]:
    stop_words = collection.language.stop_words
    can_end = [part not in stop_words and bool(WORD.search(part)) for part in parts]
    for start in itertools.compress(itertools.count(), can_end):
        for end in range(start, min(start + 3 * LONGEST_KEY, len(parts))):
            key = finish(" ".join(parts[start : end + 1]))
            if key.count(" ") >= LONGEST_KEY or not WORD.search(parts[end]):
                break
            if can_end[end]:
                yield key
