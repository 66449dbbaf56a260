"""A fixed vector for each word: the sum of its pieces' rows in a table made from a transformer."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from indexer.arrays import Floats, grown, unit
from indexer.encoders.hub import derived_folder
from indexer.encoders.pieces import Splitter
from indexer.home import built_once

CAPACITY = 60_000
"""Past this many words the cache starts afresh, so a worker's memory stays flat."""


class Static:
    def __init__(self, folder: Path) -> None:
        self.splitter = Splitter(folder)
        built = built_once(derived_folder(folder, "static-0"), lambda to: write_table(folder, to))
        self.table = np.asarray(np.load(built / "table.npy", mmap_mode="r"))
        self.rows: dict[str, int] = {}
        self.vectors: Floats = np.empty(0, np.float32)

    def encode(self, passages: Iterable[list[str]]) -> Iterator[Floats]:
        return map(self.look_up, passages)

    def reach(self, words: list[str]) -> int:
        return len(words)

    def look_up(self, words: list[str]) -> Floats:
        if len(self.rows) > CAPACITY:
            self.rows.clear()
        if new := list(set(words).difference(self.rows)):
            used = len(self.rows)
            self.rows.update(zip(new, itertools.count(used)))
            sums = [self.table[self.splitter.split(word)].sum(0, np.float32) for word in new]
            self.vectors = grown(self.vectors, used, unit(np.array(sums)))
        return self.vectors[list(map(self.rows.__getitem__, words))]


def write_table(folder: Path, target: Path) -> None:
    from safetensors.numpy import load_file

    table = load_file(folder / "model.safetensors")["embeddings.word_embeddings.weight"]
    np.save(target / "table.npy", table - table.mean(0))
