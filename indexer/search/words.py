"""Approximate tokenising of a query. The server's analyzers decide what really matches."""

import itertools
import re
from collections.abc import Iterator

from indexer.search.collection import Collection
from indexer.text.keys import finish
from indexer.text.languages import Language

UNSPACED = r"\u3040-\u9fff\uac00-\ud7af"
LETTER = rf"[^\W_{UNSPACED}]"
# Scripts without spaces are indexed as overlapping pairs of characters: the group is the second.
WORD = re.compile(rf"[{UNSPACED}](?=([{UNSPACED}])?)|{LETTER}+(?:[.'’]{LETTER}+)*")
KEY_PART = re.compile(rf"[{UNSPACED}]|[^ {UNSPACED}]+")

MAX_CHARACTERS = 5_000
LONGEST_KEY = 4
"""The most words in a key. In scripts without spaces, three characters count as one word."""


def shortened(text: str, words: int) -> str:
    """The start of `text`, up to the given number of words."""
    beyond = next(itertools.islice(WORD.finditer(text), words, None), None)
    return text[: min(beyond.start() if beyond else len(text), MAX_CHARACTERS)].strip()


def all_words(text: str) -> list[str]:
    return [word[0].lower() for word in WORD.finditer(text)]


def content_words(text: str, language: Language) -> list[str]:
    return [text[start:end].lower() for start, end in _content_spans(text, language)]


def stop_words_in_capitals(text: str, language: Language) -> list[str]:
    """The stop words that are meant as terms: those in capitals, as "IT", or a lone one."""
    typed = [word[0] for word in WORD.finditer(text)]
    meant = (word.upper() for word in typed if word.isupper() or len(typed) == 1)
    return [word for word in meant if len(word) > 1 and word.lower() in language.stop_words]


def is_unspaced(text: str) -> bool:
    return bool(re.match(f"[{UNSPACED}]", text))


def pairs(text: str, language: Language) -> list[str]:
    """Each two content words that stand side by side."""
    neighbours = itertools.pairwise(_content_spans(text, language))
    return [text[a:d] for (a, b), (c, d) in neighbours if not text[b:c].strip(" -")]


def keys_within(text: str, collection: Collection) -> list[str]:
    """The key of each run of words that could be a keyphrase."""
    parts = KEY_PART.findall(collection.key(text))
    keys = (collection.synonyms.get(key, key) for key in _runs(parts, collection))
    return list(dict.fromkeys(keys))


def _content_spans(text: str, language: Language) -> Iterator[tuple[int, int]]:
    for word in WORD.finditer(text):
        if word[0].lower() not in language.stop_words:
            yield word.start(), max(word.end(), word.end(1))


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
