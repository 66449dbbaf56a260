"""Run a compiled spaCy tagger.

Its first layer depends on the word alone, so callers compute it once per word and cache it. The
other four run in 8 bits. Each call covers part of one text, so no text affects another's tags.
"""

import functools
import json
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from indexer.core.arrays import Floats, Ints
from indexer.core.home import built_once, home
from indexer.models import runtime
from indexer.models.tagger.hashing import Wide, four_keys, string_id

REACH = 4
"""A tag depends on this many words to either side."""
STRETCH = 256
DOUBT = 0.05
"""A verb with at least this probability of being a noun or adjective may be part of a phrase."""

SHAPES = str.maketrans(
    {c: "X" if c.isupper() else "x" for c in map(chr, range(0x530)) if c.isalpha()}
    | dict.fromkeys("0123456789", "d")
)
LONG_RUN = re.compile(r"((.)\2{3})\2+")
STAND_INS = {"\n": ". ", "“": '"', "”": '"', "‘": "'", "«": '"', "»": '"', "n't": "not"}


class Network:
    def __init__(self, spacy_model: str, letter: Callable[[str], str]) -> None:
        """`letter` maps each of the model's labels to the letter that `tag` returns for it."""

        def build(folder: Path) -> None:
            from indexer.models.tagger.compiler import compile_tagger

            compile_tagger(spacy_model, letter, folder)

        folder = built_once(home() / "models" / f"tagger-1-{spacy_model}", build)
        description = json.loads((folder / "tagger.json").read_text())
        self.session = runtime.session(folder / "int8.onnx")
        self.rows = np.asarray(np.load(folder / "rows.npy", mmap_mode="r"))
        self.first = dict(np.load(folder / "first.npz"))
        self.norms = {int(word): norm for word, norm in description["norms"].items()}
        self.symbols: dict[str, int] = description["symbols"]
        self.seeds, self.sizes = np.array(description["tables"], np.uint64).T
        self.starts = self.sizes.cumsum() - self.sizes
        self.letters = np.frombuffer(description["letters"].encode(), np.uint8)
        self.nominal = np.isin(self.letters, list(b"NPJ")).astype(np.float32)
        self.feature_id = functools.lru_cache(20_000)(self.string_id)
        self.shape_id = functools.lru_cache(2_000)(lambda s: self.string_id(LONG_RUN.sub(r"\1", s)))
        # The two white-space features have only two states: followed by a space, or not.
        states = np.array([[0, 0], [1, 0]], np.uint64)
        self.spacing = self.first["bias"] + self.summed_rows(states, slice(4, 6))

    def embed(self, words: list[str]) -> Floats:
        """The first layer's output for words as `tokens.split` gives them."""
        words = [STAND_INS.get(word.rstrip(" "), word) for word in words]
        ids = np.array([self.features(word.rstrip()) for word in words], np.uint64)
        summed = self.summed_rows(ids[:, 1:], slice(4))
        summed += self.spacing[[int(word.endswith(" ")) for word in words]]
        if len(known := self.first["vector_ids"]):
            places = known.searchsorted(ids[:, 0]) % len(known)
            vector_rows = int(self.sizes.sum()) + self.first["vector_rows"][places]
            summed += self.rows[np.where(known[places] == ids[:, 0], vector_rows, -1)]
        best = summed.reshape(len(words), 3, -1).max(1)
        best -= best.mean(1, keepdims=True)
        best /= np.sqrt((best * best).mean(1, keepdims=True) + 1e-8)
        embedded: Floats = best * self.first["gain"] + self.first["shift"]
        return embedded

    def tag(self, embedded: Floats, rows: Ints) -> Ints:
        """Return a tag's character code for each word in `embedded[rows]`. Row 0 must be zeros."""
        padded = np.zeros(len(rows) + 2 * REACH, rows.dtype)
        padded[REACH:-REACH] = rows
        tags = np.empty(len(rows), np.uint8)
        for start in range(0, len(rows), STRETCH):
            stretch = embedded[padded[start : start + STRETCH + 2 * REACH]]
            (chances,) = self.session.run(None, {"x0": stretch})
            best = self.letters[chances.argmax(1)]
            best[(best == ord("V")) & (chances @ self.nominal > DOUBT)] = ord("M")
            tags[start : start + STRETCH] = best
        return tags

    def features(self, word: str) -> tuple[int, ...]:
        """The ids of the word itself, and of its norm, prefix, suffix and shape."""
        word_id = self.string_id(word)
        norm = self.norms.get(word_id) or word.lower()
        return (
            word_id,
            word_id if norm == word else self.string_id(norm),
            self.feature_id(word[0]),
            self.feature_id(word[-3:]),
            self.shape_id(word.translate(SHAPES)),
        )

    def string_id(self, text: str) -> int:
        return self.symbols.get(text) or string_id(text)

    def summed_rows(self, ids: Wide, tables: slice) -> Floats:
        """For each row of feature ids, the sum of four rows from each feature's table."""
        keys = four_keys(ids, self.seeds[tables]) % self.sizes[tables, None]
        rows = (keys + self.starts[tables, None]).reshape(len(ids), -1).astype(np.intp)
        total: Floats = self.rows[rows[:, 0]]
        for column in rows.T[1:]:
            total += self.rows[column]
        return total
