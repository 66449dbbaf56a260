"""The phrases that a method may choose from, and where they occur."""

import functools
import itertools
import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from indexer.core.arrays import Bools, Floats, Ints
from indexer.text.keys import finish
from indexer.text.tagged import Text

Span = tuple[int, int]

LONGEST_RUN = 12
"""The most words in any phrase. A longer run of nouns is a table or a list."""
RUN = re.compile("[NPJWDGMC](?:[NPJWDGMCS]|OT?(?=[NPJ])){0,40}")


@dataclass(frozen=True)
class Candidates:
    """A text's candidate phrases.

    `keys` has an entry per candidate, in order of first occurrence. The arrays have an entry per
    occurrence, in text order: the number of its candidate, and its first and past-the-end words.
    """

    keys: list[str]
    owners: Ints
    starts: Ints
    ends: Ints

    def __len__(self) -> int:
        return len(self.keys)

    @functools.cached_property
    def counts(self) -> Ints:
        return np.bincount(self.owners, minlength=len(self))

    @functools.cached_property
    def firsts(self) -> Ints:
        """The number of each candidate's first occurrence."""
        firsts = np.empty(len(self), np.intp)
        firsts[self.owners[::-1]] = np.arange(len(self.owners))[::-1]
        return firsts

    @functools.cached_property
    def places(self) -> Ints:
        """Word positions in each candidate's longest occurrence, shaped (candidate, word)."""
        order = np.argsort(self.starts - self.ends, kind="stable")[::-1]
        fullest = np.empty(len(self), np.intp)
        fullest[self.owners[order]] = order
        return word_places(self.starts[fullest], self.ends[fullest])

    def spans(self) -> list[Span]:
        """The occurrences in `places`, as one span per candidate."""
        return list(zip(self.places[:, 0].tolist(), (self.places[:, -1] + 1).tolist(), strict=True))

    def only(self, kept: Bools) -> "Candidates":
        if kept.all():
            return self
        staying = kept[self.owners]
        return Candidates(
            list(itertools.compress(self.keys, kept.tolist())),
            (kept.cumsum() - 1)[self.owners[staying]],
            self.starts[staying],
            self.ends[staying],
        )

    def commonest(self, limit: int) -> "Candidates":
        return self if len(self) <= limit else self.only(best(self.counts, limit))


def word_places(starts: Ints, ends: Ints) -> Ints:
    """A row of positions for each span. A shorter span repeats its last word."""
    steps = np.arange((ends - starts).max(initial=1))
    return np.minimum(starts[:, None] + steps, ends[:, None] - 1)


def best(scores: Floats | Ints, limit: int) -> Bools:
    """Return a mask of the `limit` highest scores. Among equal scores, the earlier wins."""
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
        is_new = counted_once(spans, keys, set(aliases.values()))
        spans = list(itertools.compress(spans, is_new))
        keys = list(itertools.compress(keys, is_new))
    numbers: dict[str, int] = {}
    owners = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)
    starts, ends = np.array(spans, np.intp).reshape(-1, 2).T
    return Candidates(list(numbers), owners, starts, ends)


def counted_once(spans: list[Span], keys: list[str], full_forms: set[str]) -> list[bool]:
    """Mask out each alias that lies inside its full form, as "Lovelace" in "Ada Lovelace"."""
    is_new = [True] * len(spans)
    reach: dict[str, int] = {}
    places = [place for place, key in enumerate(keys) if key in full_forms]
    for place in sorted(places, key=lambda place: (spans[place][0], -spans[place][1])):
        is_new[place] = spans[place][1] > reach.get(keys[place], 0)
        if is_new[place]:
            reach[keys[place]] = spans[place][1]
    return is_new
