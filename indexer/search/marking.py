"""Marking a query's words in a text, and cutting the best snippet from it.

The server's highlighter is not used. It refuses long texts, cuts through HTML, and does not say
where it has cut.
"""

import itertools
import re
from collections.abc import Iterator

from indexer.search import words
from indexer.text import characters
from indexer.text.characters import normal_form
from indexer.text.languages import Language

SNIPPET, LEAD = 260, 80
"""A snippet's length, and the most characters before its first match."""
MATCHES_READ, LONGEST_WORD = 60, 100
SENTENCE_START = re.compile(r"(?s:.*)(?:[.!?] |\n|。)")
JOINT = ("", " ", "-")

Match = tuple[int, int, str]
"""Where a word starts and ends, and its stem."""
Parts = list[str]
"""Pieces of a text that alternate between plain and matched, starting with plain."""


class Marker:
    """Matches words by their stems, whatever their case and accents."""

    def __init__(self, query: str, language: Language) -> None:
        self._language = language
        asked = words.content_words(query, language) or words.all_words(query)
        folded = [characters.folded(word) for word in asked]
        self._stems = set(map(self._stem, folded))
        self._capitals = set(words.stop_words_in_capitals(query, language))
        starts = {stem[: max(len(stem) - 2, 2)] for stem in self._stems}  # "bodi" finds "body".
        starts |= set(map(str.lower, self._capitals))
        # Only a word's start is looked for, as a pattern with whole alphabets compiles slowly.
        choices = (
            re.escape(each) if words.is_unspaced(each) else rf"(?<![a-z0-9_]){re.escape(each)}"
            for each in starts
        )
        self._starts = re.compile(f"(?={'|'.join(choices) or '(?!)'})")

    def parts(self, text: str) -> Parts:
        return _split(text := composed(text), list(self._matches(text)))

    def snippet(self, text: str) -> Parts:
        """The stretch that has the most of the query's words, with "…" wherever it is cut."""
        text = composed(text)
        matches = list(itertools.islice(self._matches(text), MATCHES_READ))

        def variety(first: Match) -> int:
            return len({stem for at, _, stem in matches if 0 <= at - first[0] < SNIPPET - LEAD})

        anchor = max(matches, key=variety)[0] if matches else 0
        start = max(min(anchor - LEAD, len(text) - SNIPPET), 0)
        if start:
            sentence = SENTENCE_START.match(text, start, anchor)
            start = sentence.end() if sentence else text.find(" ", start, anchor) + 1 or start
        cut = shortened(" ".join(text[start : start + 2 * SNIPPET].split()), SNIPPET)
        is_more = len(text) > start + 2 * SNIPPET and not cut.endswith("…")
        return self.parts("… " * bool(start) + cut + " …" * is_more)

    def _matches(self, text: str) -> Iterator[Match]:
        if not (self._stems or self._capitals):
            return
        for found in self._starts.finditer(folded := characters.folded(text)):
            if word := words.WORD.match(folded, start := found.start(), start + LONGEST_WORD):
                stem = self._stem(folded[start : (end := max(word.end(), word.end(1)))])
                if stem in self._stems or text[start:end] in self._capitals:
                    yield start, end, stem

    def _stem(self, word: str) -> str:
        word = word.removesuffix("'s").removesuffix("’s")
        return next(iter(self._language.stems(word)), word)


def composed(text: str) -> str:
    return text if text.isascii() else normal_form("NFC", text)


def shortened(text: str, length: int) -> str:
    """At most about `length` characters, cut between words."""
    if len(text) <= length:
        return text
    return f"{text[: max(text.rfind(' ', length // 2, length + 1), 0) or length].rstrip()} …"


def _split(text: str, matches: list[Match]) -> Parts:
    """Cut the text at the edges of its matches. Neighbouring matches become one part."""
    edges = [0]
    for start, end, _ in matches:
        if len(edges) > 1 and text[edges[-1] : start] in JOINT:
            edges[-1] = max(edges[-1], end)
        else:
            edges += start, end
    return [text[start:end] for start, end in itertools.pairwise([*edges, len(text)])]
