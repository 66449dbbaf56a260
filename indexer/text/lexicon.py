"""Everything that depends on a word alone, as the rows of a few arrays.

The commonest words are described once for each machine, in files that every process maps into
memory. A process copies the rows that it meets, and describes any other word when it first sees it.
"""

import functools
import hashlib
import itertools
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from indexer.core.arrays import Floats, Ints, find
from indexer.core.batching import batched
from indexer.core.home import built_once, home
from indexer.core.options import REVISION
from indexer.text.hashes import hash_strings
from indexer.text.keys import word_key
from indexer.text.languages import Language
from indexer.text.traits import TRAITS, describe

CAPACITY = 60_000
"""The rows are dropped when there are more than this, which bounds a worker's memory."""
MOST_AT_ONCE = 40_000
"""The most words that may be looked up between two calls of `make_room`, each in two cases."""
COMMON_WORDS = ((str, 120_000), (str.capitalize, 70_000), (str.upper, 15_000))
"""How many of a language's commonest words are stored, in each case."""
NUMBERS = 2100
"""Whole numbers below this, and so the years, are stored too."""
PRELOADED = 15_000
STORED_KEY = np.dtype("S28")


class WordTagger(Protocol):
    """A tagger whose first layers depend on the word alone."""

    name: str

    def embed(self, words: list[str]) -> NDArray[Any]:
        """A short row for each word, to be stored."""

    def prepare(self, embedded: NDArray[Any]) -> NDArray[Any]:
        """Expand stored rows into those that `tag` takes."""

    def tag(self, prepared: NDArray[Any], rows: Ints) -> NDArray[np.uint8]:
        """A tag's character code for each of `prepared[rows]`."""


class WordVectors(Hashable, Protocol):
    name: str

    def __call__(self, words: list[str]) -> NDArray[np.int8]:
        """A short vector of the same length for each word."""

    def vectors(self, words: list[str]) -> Floats:
        """The same at full size and precision."""


class WordRows(NamedTuple):
    """Parallel arrays with a row for each word."""

    keys: NDArray[Any]
    traits: NDArray[Any]
    vectors: NDArray[Any]
    embedded: NDArray[Any]


class Lexicon:
    def __init__(
        self, language: Language, tagger: WordTagger | None, static: WordVectors | None
    ) -> None:
        self.language, self.tagger, self.static = language, tagger, static
        parts = [REVISION, TRAITS, language.digest, tagger and tagger.name, static and static.name]
        digest = hashlib.sha256(repr(parts).encode()).hexdigest()[:8]
        folder = built_once(home() / "models" / f"lexicon-{language.code}-{digest}", self._store)
        load = functools.partial(np.load, mmap_mode="r")
        self._stored = WordRows(
            *(np.asarray(load(folder / f"{name}.npy")) for name in WordRows._fields)
        )
        self._stored_hashes = np.asarray(load(folder / "hashes.npy"))
        # Pages of memory that are never written to cost nothing, so the arrays never need to grow.
        sample = self._prepared(self._describe(["a"]))
        size = CAPACITY + 2 * MOST_AT_ONCE + 3
        self.entries = WordRows(*(np.zeros((size, *each.shape[1:]), each.dtype) for each in sample))
        """A tagger's rows are as its `prepare` gives them. Row 0 is the padding after a text."""
        self.entries.keys[0], self.entries.traits["tag"][0] = "", ord(".")
        self._rows = _Rows()
        self.look_up((folder / "commonest.txt").read_text("utf-8").split("\n"))

    def __len__(self) -> int:
        return self._rows.used

    def make_room(self) -> None:
        """Rows that were looked up before this call may no longer be valid."""
        if len(self) > CAPACITY:
            self._rows = _Rows()

    def look_up(self, words: Sequence[str]) -> Ints:
        """Each word's row in `entries`. A word may have a space after it."""
        rows, first_new = self._rows, len(self)
        found = np.fromiter(map(rows.__getitem__, words), np.intp, len(words))
        if new := rows.take_new():
            try:
                self._learn(new, first_new)
            except BaseException:
                self._rows = _Rows()  # They would point at rows that were never filled.
                raise
        return found

    def _learn(self, words: list[str], first_row: int) -> None:
        known, places = find(self._stored_hashes, hash_strings(words)[0])
        stored = WordRows(*(column.take(places, axis=0) for column in self._stored))
        keys = np.array([key.decode() for key in stored.keys.tolist()], object)
        self._fill(first_row + known, stored._replace(keys=keys))
        if len(known) < len(words):
            others = np.delete(np.arange(len(words)), known)
            self._fill(
                first_row + others, self._describe([words[place] for place in others.tolist()])
            )

    def _fill(self, rows: Ints, entries: WordRows) -> None:
        for column, values in zip(self.entries, self._prepared(entries), strict=True):
            column[rows] = values

    def _prepared(self, entries: WordRows) -> WordRows:
        return (
            entries._replace(embedded=self.tagger.prepare(entries.embedded))
            if self.tagger
            else entries
        )

    def _describe(self, words: list[str]) -> WordRows:
        keys = [word_key(word, self.language) for word in words]
        nothing = np.zeros((len(words), 1), np.int8)
        return WordRows(
            np.array(keys, object),
            describe(words, keys, self.language),
            self.static(words) if self.static else nothing,
            self.tagger.embed(words) if self.tagger else nothing,
        )

    def _store(self, folder: Path) -> None:
        import wordfreq

        common = wordfreq.top_n_list(self.language.code, COMMON_WORDS[0][1])
        cased = (map(recase, common[:count]) for recase, count in COMMON_WORDS)
        words = [
            w
            for w in dict.fromkeys(itertools.chain(*cased, map(str, range(NUMBERS))))
            if len(w.encode()) <= 24 and " " not in w
        ]
        hashes, order = np.unique(hash_strings(words)[0], return_index=True)
        parts = []
        for places in batched(order.tolist(), max_count=8192):
            entries = self._describe([words[place] for place in places])
            parts.append(
                entries._replace(keys=np.array([k.encode() for k in entries.keys], STORED_KEY))
            )
        for name, column in zip(WordRows._fields, zip(*parts, strict=True), strict=True):
            np.save(folder / f"{name}.npy", np.concatenate(column))
        np.save(folder / "hashes.npy", hashes)
        (folder / "commonest.txt").write_text(" \n".join(words[:PRELOADED]), "utf-8")


class _Rows(dict[str, int]):
    """Maps a word, with or without a space after it, to its row. A new word gets the next row."""

    def __init__(self) -> None:
        super().__init__({"": 0})
        self.used = 1
        self._new: list[str] = []

    def __missing__(self, written: str) -> int:
        word = written.rstrip(" ")
        if (row := self.get(word)) is None:
            row = self[word] = self.used
            self.used += 1
            self._new.append(word)
        self[written] = row
        return row

    def take_new(self) -> list[str]:
        new, self._new = self._new, []
        return new
