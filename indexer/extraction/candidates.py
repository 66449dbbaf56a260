"""The phrases that a method may choose from, and where they occur."""

import functools
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from indexer.arrays import Bools, Floats, Ints
from indexer.extraction.keys import finish
from indexer.extraction.languages import Language
from indexer.extraction.text import Text

Span = tuple[int, int]

LONGEST = 6
"""Words in a phrase of the default method."""
LONGEST_RUN = 12
"""Words in any phrase. A longer run of nouns is a table or a list."""
RUN = re.compile("[NPJWDGMC](?:[NPJWDGMCS]|OT?(?=[NPJ])){0,40}")


@dataclass(frozen=True, slots=True)
class Candidates:
    """Keys in order of first occurrence; and for each occurrence, in order, its owner and span."""

    keys: list[str]
    owners: Ints
    starts: Ints
    ends: Ints

    def __len__(self) -> int:
        return len(self.keys)

    def counts(self) -> Ints:
        return np.bincount(self.owners, minlength=len(self))

    def firsts(self) -> Ints:
        """Each candidate's first occurrence."""
        firsts = np.empty(len(self), np.intp)
        firsts[self.owners[::-1]] = np.arange(len(self.owners))[::-1]
        return firsts

    def only(self, kept: Bools) -> "Candidates":
        staying = kept[self.owners]
        return Candidates(
            [key for key, keep in zip(self.keys, kept.tolist(), strict=True) if keep],
            (kept.cumsum() - 1)[self.owners[staying]],
            self.starts[staying],
            self.ends[staying],
        )

    def commonest(self, limit: int) -> "Candidates":
        return self if len(self) <= limit else self.only(best(self.counts(), limit))


def best(scores: Floats | Ints, limit: int) -> Bools:
    """Mark the highest scores. Of equals, the earlier wins."""
    kept = np.zeros(len(scores), np.bool_)
    kept[np.argsort(-scores, kind="stable")[:limit]] = True
    return kept


def span_key(text: Text, start: int, end: int) -> str:
    return finish(" ".join(text.keys[start:end]))


def grouped(text: Text, spans: list[Span], aliases: Mapping[str, str]) -> Candidates:
    """Group sorted spans by key. An alias counts as the key that it maps to."""
    words = text.keys
    keys = [" ".join(words[start:end]) for start, end in spans]
    if "'" in (joined := "".join(words)) or not joined.isascii():
        keys = list(map(finish, keys))
    if aliases:
        keys = [aliases.get(key, key) for key in keys]
    numbers: dict[str, int] = {}
    owners = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)
    starts, ends = np.array(spans, np.intp).reshape(-1, 2).T
    return Candidates(list(numbers), owners, starts, ends)


def noun_phrases(text: Text, language: Language) -> list[Span]:
    """The papers' candidates: the longest runs of adjectives and nouns."""
    return [
        (run.start() + phrase.start(), run.start() + phrase.end())
        for run in RUN.finditer(text.tags)
        for phrase in re.finditer(language.noun_phrase, run[0])
        if len(phrase[0]) <= LONGEST_RUN
    ]


def nested_phrases(text: Text, language: Language) -> list[Span]:
    """Every span that the language's grammar allows, those inside longer ones too."""
    spans: list[Span] = []
    for run in RUN.finditer(text.tags):
        offset = run.start()
        spans += [(offset + a, offset + b) for a, b in matches(language.phrase, run[0])]
    return spans


@functools.lru_cache(20_000)
def matches(grammar: str, tags: str) -> Iterable[Span]:
    pattern = re.compile(grammar)
    return [
        (start, end)
        for start in range(len(tags))
        for end in range(start + 1, min(start + LONGEST, len(tags)) + 1)
        if pattern.fullmatch(tags, start, end)
    ]
