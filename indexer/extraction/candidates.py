"""The phrases that a method may choose from, and where they occur."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from indexer.core.arrays import Bools, Hashes, Ints, best_first, changes, find, group, ranks
from indexer.text.tagged import Texts

LONGEST_RUN = 12
"""The most words in any phrase. A longer run of nouns is a table or a list."""


class Spans(NamedTuple):
    """The places of first words and past-the-end words, sorted by the one and then the other."""

    starts: Ints
    ends: Ints

    @classmethod
    def of(cls, pairs: list[tuple[int, int]]) -> Spans:
        return cls(*np.array(pairs, np.intp).reshape(-1, 2).T)

    def only(self, kept: Bools | Ints) -> Spans:
        return Spans(self.starts[kept], self.ends[kept])


class Aliases(NamedTuple):
    """Phrases that count as another phrase, each in one document. See `Texts.ids`."""

    ids: Hashes
    full_ids: Hashes
    full_keys: Mapping[int, str]
    """The key that goes with each of `full_ids`."""


@dataclass(frozen=True)
class Candidates:
    """The candidate phrases of a batch, numbered in order of first occurrence."""

    ids: Hashes
    documents: Ints
    """Like `ids`, this has an entry for each candidate."""
    owners: Ints
    """Like `starts` and `ends`, this has an entry for each occurrence, in text order."""
    starts: Ints
    ends: Ints
    full_keys: Mapping[int, str] = field(default_factory=dict)
    """By id, the keys of candidates that have occurrences with another key."""
    listed: Mapping[int, str] = field(default_factory=dict)
    """By id, the candidates that the user's lists name, each with the label to show, if any."""

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.owners, minlength=len(self))

    @cached_property
    def firsts(self) -> Ints:
        """The number of each candidate's first occurrence."""
        return changes(np.maximum.accumulate(self.owners)).nonzero()[0]

    @cached_property
    def spans(self) -> Spans:
        """Each candidate's longest occurrence, and of those the first."""
        shortness = np.full(len(self), np.iinfo(np.intp).max)
        np.minimum.at(
            shortness, self.owners, (self.starts - self.ends) << 32 | np.arange(len(self.owners))
        )
        return Spans(self.starts, self.ends).only(shortness & 0xFFFFFFFF)

    def keys(self, texts: Texts) -> list[str]:
        rows = zip(
            self.ids.tolist(), self.spans.starts.tolist(), self.spans.ends.tolist(), strict=True
        )
        return [self.full_keys.get(id) or texts.key(start, end) for id, start, end in rows]

    def share(self, of_occurrences: Bools) -> NDArray[np.float64]:
        """For each candidate, the share of its occurrences that a mask selects."""
        return np.bincount(self.owners[of_occurrences], minlength=len(self)) / self.counts

    def only(self, kept: Bools) -> Candidates:
        if kept.all():
            return self
        staying = kept.take(self.owners).nonzero()[0]
        owners = (kept.cumsum() - 1).take(self.owners.take(staying))
        starts, ends = self.starts.take(staying), self.ends.take(staying)
        return Candidates(
            self.ids[kept], self.documents[kept], owners, starts, ends, self.full_keys, self.listed
        )

    def best(self, scores: NDArray[Any], limit: int) -> Bools:
        """A mask of each document's `limit` best candidates. Of equals, the earlier wins."""
        kept = np.ones(len(self), np.bool_)
        if len(self) > limit:
            kept[best_first(self.documents, scores)] = ranks(self.documents) < limit
        return kept

    def of_document(self, texts: Texts, number: int) -> Candidates:
        """One document's candidates, with their places counted as in `texts.only(number)`."""
        own = slice(*self.documents.searchsorted([number, number + 1]))
        inside = slice(*self.starts.searchsorted([texts.starts[number], texts.ends[number]]))
        starts, ends = (each[inside] - texts.starts[number] for each in (self.starts, self.ends))
        owners = self.owners[inside] - own.start
        return replace(
            self,
            ids=self.ids[own],
            documents=self.documents[own] * 0,
            owners=owners,
            starts=starts,
            ends=ends,
        )


def grouped(texts: Texts, spans: Spans, ids: Hashes, full_keys: Mapping[int, str]) -> Candidates:
    firsts, owners = group(ids)
    return Candidates(ids[firsts], texts.documents[spans.starts[firsts]], owners, *spans, full_keys)


def resolve(ids: Hashes, aliases: Aliases) -> Hashes:
    """Replace each alias's id by its full form's. Of two aliases with one id, the first counts."""
    known, firsts = np.unique(aliases.ids, return_index=True)
    found, places = find(known, ids)
    resolved = ids.copy()
    resolved[found] = aliases.full_ids[firsts[places]]
    return resolved


def repeats_nothing(spans: Spans, ids: Hashes, full_ids: Hashes) -> Bools:
    """Mask out each alias that lies inside its full form, as "Lovelace" in "Ada Lovelace"."""
    found, numbers = find(np.sort(full_ids), ids)
    order = np.lexsort((-spans.ends[found], spans.starts[found], numbers))
    # With each full form on a stretch of its own, one running maximum serves them all.
    reach = (numbers << 32 | spans.ends[found])[order]
    is_new = np.ones(len(ids), np.bool_)
    is_new[found[order]] = changes(np.maximum.accumulate(reach))
    return is_new
