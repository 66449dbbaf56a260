"""Running a spaCy tagger that has been compiled on this machine.

It serves the languages whose taggers cannot be distilled and shipped, as their licences forbid it.
The first layer depends on the word alone, so callers cache it. The other four run in 8 bits.
"""

import functools
import itertools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from indexer.core.arrays import Floats, Ints
from indexer.core.home import built_once, home
from indexer.models import runtime
from indexer.models.tagger.hashing import Wide, four_keys, string_id
from indexer.models.tagger.shapes import DOUBT, STAND_INS, shape

REACH = 4
"""A tag depends on this many words to either side."""
STRETCH = 256


class Network:
    def __init__(self, spacy_model: str, letter: Callable[[str], str]) -> None:
        """`letter` maps each of the model's labels to the letter that `tag` gives for it."""

        def build(folder: Path) -> None:
            from indexer.models.tagger.compiler import compile_tagger

            compile_tagger(spacy_model, letter, folder)

        self.name = f"tagger-2-{spacy_model}"
        folder = built_once(home() / "models" / self.name, build)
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
        # The two white-space features have only two states: followed by a space, or not.
        states = np.array([[0, 0], [1, 0]], np.uint64)
        self.spacing = self.first["bias"] + self.summed_rows(states, slice(4, 6))

    def embed(self, words: list[str]) -> NDArray[Any]:
        """The first layer's output. A space is taken to follow each word but an elided one."""
        words = [STAND_INS.get(word, word) for word in words]
        ids = np.array([self.features(word) for word in words], np.uint64)
        summed = self.summed_rows(ids[:, 1:], slice(4))
        summed += self.spacing[[int(not word.endswith("'")) for word in words]]
        if len(known := self.first["vector_ids"]):
            places = known.searchsorted(ids[:, 0]) % len(known)
            vector_rows = int(self.sizes.sum()) + self.first["vector_rows"][places]
            summed += self.rows[np.where(known[places] == ids[:, 0], vector_rows, -1)]
        best = summed.reshape(len(words), 3, -1).max(1)
        best -= best.mean(1, keepdims=True)
        best /= np.sqrt((best * best).mean(1, keepdims=True) + 1e-8)
        embedded: Floats = best * self.first["gain"] + self.first["shift"]
        return embedded.astype(np.float16)

    def prepare(self, embedded: NDArray[Any]) -> NDArray[Any]:
        return embedded.astype(np.float32)

    def tag(self, prepared: NDArray[Any], rows: Ints, ends: Ints) -> NDArray[np.uint8]:
        """8-bit scales depend on the whole input, so each call to the model stays in one text."""
        tags = np.empty(len(rows), np.uint8)
        for first, end in itertools.pairwise([0, *ends.tolist()]):
            padded = np.pad(rows[first:end], REACH)
            for start in range(0, end - first, STRETCH):
                stretch = prepared[padded[start : start + STRETCH + 2 * REACH]]
                (chances,) = self.session.run(None, {"x0": stretch})
                best = self.letters[chances.argmax(1)]
                best[(best == ord("V")) & (chances @ self.nominal > DOUBT)] = ord("M")
                tags[first + start : first + start + len(best)] = best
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
            self.feature_id(shape(word)),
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
