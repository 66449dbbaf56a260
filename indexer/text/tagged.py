"""Documents as tagged words: a whole batch in flat arrays, or one document of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from indexer.core.arrays import Bools, Hashes, Ints, running, spread
from indexer.text.hashes import POWERS, SpanHasher, in_document
from indexer.text.keys import finish
from indexer.text.tags import among

PADDING = ["", ""]
"""Follows each document, tagged as full stops, so that no window or span reaches the next."""


@dataclass(frozen=True)
class Texts:
    """The words of several documents, one after another. A document's title is its first line."""

    written: list[str]
    """Each word with the space that follows it, so that joining words gives the text."""
    words: list[str]
    """The same, except that words in headings have their usual case."""
    is_recased: Bools
    keys: list[str]
    codes: NDArray[np.uint8]
    """The character code of each word's tag."""
    traits: NDArray[Any]
    """See `traits.TRAITS`."""
    vectors: NDArray[Any]
    """Static vectors in 8 bits, shaped (word, dimension), if the method asked for them."""
    is_bound: Bools
    """Whether a word forms one term with the next, so that no phrase may part them."""
    starts: Ints
    """For each document, the place of its first word."""
    title_ends: Ints
    ends: Ints
    """For each document, the place of its padding."""

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def tags(self) -> str:
        return self.codes.tobytes().decode()

    @cached_property
    def documents(self) -> Ints:
        """For each word, the number of its document."""
        return np.arange(len(self)).repeat(self.ends + len(PADDING) - self.starts)

    @cached_property
    def in_title(self) -> Bools:
        mask = np.zeros(len(self.codes), np.bool_)
        mask[spread(self.starts, self.title_ends)[0]] = True
        return mask

    @cached_property
    def hashes(self) -> SpanHasher:
        """Gives the hashes of the keys of spans."""
        return SpanHasher(self.traits["hash"], self.traits["size"])

    def ids(self, starts: Ints, ends: Ints) -> Hashes:
        """For spans, ids that are equal if the key and the document are."""
        return in_document(self.documents[starts], self.hashes(starts, ends))

    def stems(self, starts: Ints, ends: Ints) -> Hashes:
        """For spans, hashes that are equal if the stems are, in any order."""
        hashes: Hashes = self._stem_sums[ends] - self._stem_sums[starts]
        return hashes

    @cached_property
    def _stem_sums(self) -> NDArray[Any]:
        return running(self.traits["stems"], np.uint64)

    def spellings(self, starts: Ints, ends: Ints) -> Hashes:
        """For spans, hashes that are equal if the written words are."""
        places, offsets = spread(starts, ends)
        hashes: Hashes = self.traits["spelling"][places] + self.is_recased[places]
        return np.add.reduceat(
            hashes * POWERS.take(places - starts.repeat(ends - starts) + 1, mode="clip"), offsets
        )

    def tagged(self, letters: str, places: Ints | None = None) -> Bools:
        """A mask of the words, or of those at `places`, that have one of these tags."""
        codes = self.codes if places is None else self.codes[places]
        return codes == ord(letters) if len(letters) == 1 else among(letters).take(codes)

    def stand_whole(self, starts: Ints, ends: Ints, *, head_first: bool) -> Bools:
        """A mask of the spans that no noun or modifier beside them extends to a longer phrase."""
        before, after = ("NP", "NPJ") if head_first else ("NPJS", "NP")
        return ~(self.tagged(before, starts - 1) | self.tagged(after, ends))

    def count(self, values: NDArray[Any], starts: Ints, ends: Ints) -> Ints:
        """Sum a mask, or integers, over each span."""
        sums = running(values)
        return sums[ends] - sums[starts]

    def key(self, start: int, end: int) -> str:
        return finish(" ".join(self.keys[start:end]))

    def only(self, number: int) -> Texts:
        """One document, with its places counted from 0."""
        start = self.starts[number]
        part = slice(start, self.ends[number] + len(PADDING))
        columns = (
            self.written,
            self.words,
            self.is_recased,
            self.keys,
            self.codes,
            self.traits,
            self.vectors,
            self.is_bound,
        )
        edges = (each[[number]] - start for each in (self.starts, self.title_ends, self.ends))
        return Texts(*(column[part] for column in columns), *edges)  # type: ignore[arg-type]
