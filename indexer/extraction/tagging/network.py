"""Run a compiled spaCy tagger.

Its first layer depends on the word alone, so callers compute that once a word and keep it. The
other four run in 8 bits, on one stretch of one text a call, so no text affects another's tags.
"""

import functools
import json
import re
from pathlib import Path

import numpy as np

from indexer import runtime
from indexer.arrays import Floats, Ints
from indexer.extraction.languages import Language
from indexer.extraction.tagging.hashing import four_keys, string_id
from indexer.home import built_once, home

REACH = 4
"""A tag depends on this many words to either side."""
STRETCH = 256
DOUBT = 0.05
"""A verb with this chance of being a noun or adjective stays in the running for a phrase."""

SHAPES = str.maketrans(
    {c: "X" if c.isupper() else "x" for c in map(chr, range(0x530)) if c.isalpha()}
    | dict.fromkeys("0123456789", "d")
)
LONG_RUN = re.compile(r"((.)\2{3})\2+")
STAND_INS = {"\n": ". ", "“": '"', "”": '"', "‘": "'", "«": '"', "»": '"', "n't": "not"}


class Network:
    def __init__(self, language: Language) -> None:
        def build(folder: Path) -> None:
            from indexer.extraction.tagging.compiler import compile_tagger

            compile_tagger(language, folder)

        folder = built_once(home() / "models" / f"tagger-1-{language.pipeline}", build)
        description = json.loads((folder / "tagger.json").read_text())
        self.session = runtime.session(folder / "int8.onnx")
        self.rows = np.asarray(np.load(folder / "rows.npy", mmap_mode="r"))
        self.first = dict(np.load(folder / "first.npz"))
        self.norms = {int(word): norm for word, norm in description["norms"].items()}
        self.symbols: dict[str, int] = description["symbols"]
        self.tables: list[list[int]] = description["tables"]
        self.starts: list[int] = np.cumsum([0, *(size for _, size in self.tables)]).tolist()
        self.letters = np.frombuffer(description["letters"].encode(), np.uint8)
        self.nominal = np.isin(self.letters, list(b"NPJ")).astype(np.float32)
        self.shared_rows = functools.lru_cache(20_000)(self.feature_rows)
        # The two features about white space have two states between them.
        self.spacing = self.first["bias"] + np.stack(
            [self.rows[self.hashed(spaced, 4) + self.hashed(0, 5)].sum(0) for spaced in (0, 1)]
        )

    def embed(self, words: list[str]) -> Floats:
        """The first layer's output for words as `tokens.split` gives them."""
        words = [STAND_INS.get(word.rstrip(" "), word) for word in words]
        bare = [word.rstrip() for word in words]
        ids = [string_id(word) for word in bare]
        rows = np.array(list(map(self.word_rows, bare, ids)))
        summed = self.rows[rows].sum(1) + self.spacing[[int(w.endswith(" ")) for w in words]]
        if len(known := self.first["vector_ids"]):
            wanted = np.array(ids, np.uint64)
            places = np.searchsorted(known, wanted) % len(known)
            vector_rows = self.starts[-1] + self.first["vector_rows"][places]
            summed += self.rows[np.where(known[places] == wanted, vector_rows, -1)]
        best = summed.reshape(len(words), 3, -1).max(1)
        best -= best.mean(1, keepdims=True)
        best /= np.sqrt((best * best).mean(1, keepdims=True) + 1e-8)
        embedded: Floats = best * self.first["gain"] + self.first["shift"]
        return embedded

    def tag(self, embedded: Floats, rows: Ints) -> Ints:
        """A letter's code for each of the words `embedded[rows]`. Row 0 must be zeros."""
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

    def word_rows(self, word: str, word_id: int) -> list[int]:
        norm = self.norms.get(word_id) or word.lower()
        norm_id = self.symbols.get(norm) or (word_id if norm == word else string_id(norm))
        return (
            self.hashed(norm_id, 0)
            + self.shared_rows(word[0], 1)
            + self.shared_rows(word[-3:], 2)
            + self.shared_rows(word.translate(SHAPES), 3)
        )

    def feature_rows(self, feature: str, table: int) -> list[int]:
        if table == 3:
            feature = LONG_RUN.sub(r"\1", feature)
        return self.hashed(self.symbols.get(feature) or string_id(feature), table)

    def hashed(self, feature_id: int, table: int) -> list[int]:
        (seed, size), start = self.tables[table], self.starts[table]
        return [start + key % size for key in four_keys(feature_id, seed)]
