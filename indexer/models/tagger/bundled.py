"""The English tagger, which `indexer.training.tagger` distils and the package holds."""

import hashlib
import io
from collections.abc import Sequence
from importlib.resources import files
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from indexer.core.arrays import Ints
from indexer.models.tagger.shapes import STAND_INS, shape
from indexer.models.tagger.window import WindowTagger

WORD_ROWS, PART_ROWS = 2**15, 2**13
"""The sizes of the hashed tables: one for whole words, and one for their shapes and affixes."""
WORD_FEATURES = 2
"""The first features of a word are the word itself, hashed twice so that few words share both."""


class BundledTagger(WindowTagger):
    def __init__(self, language: str) -> None:
        stored = (files(__package__) / f"{language}.npz").read_bytes()
        super().__init__(weights := np.load(io.BytesIO(stored)))
        self.name = f"distilled-{hashlib.sha256(stored).hexdigest()[:8]}"
        self.table: NDArray[np.int8] = weights["table"]

    def embed(self, words: list[str]) -> NDArray[Any]:
        summed: NDArray[Any] = self.table[features(words)].sum(1, dtype=np.int16)
        return summed


def features(words: Sequence[str]) -> Ints:
    """Each word's rows in the embedding table, shaped (word, feature)."""
    hashes = []
    for word in words:
        word = STAND_INS.get(word, word)
        lower = word.lower().encode()
        hashes.append(
            (
                crc32(lower),
                crc32(lower[::-1], 1),
                crc32(shape(word).encode(), 2),
                crc32(word[:1].encode(), 3),
                crc32(lower[:3], 4),
                crc32(lower[-1:], 5),
                crc32(lower[-2:], 6),
                crc32(lower[-3:], 7),
                crc32(lower[-4:], 8),
            )
        )
    table = np.array(hashes, np.int64).reshape(len(words), -1 if hashes else WORD_FEATURES)
    return np.hstack(
        [table[:, :WORD_FEATURES] % WORD_ROWS, WORD_ROWS + table[:, WORD_FEATURES:] % PART_ROWS]
    )
