"""A small part-of-speech tagger, distilled from spaCy's by `indexer.training.tagger`.

It has one hidden layer over a window of five words. A word's contribution from each place in the
window depends on the word alone, so callers cache it, and the hidden layer is five look-ups and a
sum. All arithmetic is on integers, so no rounding makes one text's tags depend on another's.
"""

import hashlib
import io
from collections.abc import Sequence
from importlib.resources import files
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from indexer.core.arrays import Ints
from indexer.models.tagger.shapes import DOUBT, STAND_INS, shape

REACH = 2
"""A tag depends on this many words to either side."""
WORD_ROWS, PART_ROWS = 2**15, 2**13
"""The sizes of the hashed tables: one for whole words, and one for their shapes and affixes."""
WORD_FEATURES = 2
"""The first features of a word are the word itself, hashed twice so that few words share both."""
BLOCK = 1024
"""Words are tagged this many at a time, which keeps the hidden layer in the processor's cache."""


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


class DistilledTagger:
    def __init__(self, language: str) -> None:
        stored = (files(__package__) / f"{language}.npz").read_bytes()
        self.name = f"distilled-{hashlib.sha256(stored).hexdigest()[:8]}"
        weights = np.load(io.BytesIO(stored))
        self.table: NDArray[np.int8] = weights["table"]
        # Sums of products of small integers are exact in 32-bit floats, which BLAS is fast at.
        self.hidden, self.output = (
            weights[name].astype(np.float32) for name in ("hidden", "output")
        )
        self.hidden_bias, self.output_bias = weights["hidden_bias"], weights["output_bias"]
        self.hidden_scale, self.output_unit = (
            np.float32(weights["hidden_scale"]),
            weights["output_unit"],
        )
        self.letters: NDArray[np.uint8] = weights["letters"]
        self.nominal = np.isin(self.letters, list(b"NPJ"))

    def embed(self, words: list[str]) -> NDArray[Any]:
        summed: NDArray[Any] = self.table[features(words)].sum(1, dtype=np.int16)
        return summed

    def prepare(self, embedded: NDArray[Any]) -> NDArray[Any]:
        """Each word's contribution to the hidden layer, shaped (word, place in window, unit)."""
        products: NDArray[Any] = np.rint(
            embedded.astype(np.float32) @ self.hidden * self.hidden_scale
        )
        return products.astype(np.int16).reshape(
            len(embedded), 2 * REACH + 1, len(self.hidden_bias)
        )

    def tag(self, prepared: NDArray[Any], rows: Ints, ends: Ints) -> NDArray[np.uint8]:
        """The tag of each word in `prepared[rows]`. Row 0 is zeros, and separates the texts."""
        window = 2 * REACH + 1
        contributions = prepared.reshape(-1, len(self.hidden_bias))
        padded = np.zeros(len(rows) + 2 * REACH, np.intp)
        padded[REACH:-REACH] = rows * window
        logits = np.empty((len(rows), len(self.letters)), np.float32)
        for start in range(0, len(rows), BLOCK):
            end = min(start + BLOCK, len(rows))
            hidden = contributions.take(padded[start:end], axis=0)
            for place in range(1, window):
                hidden += contributions.take(padded[start + place : end + place] + place, axis=0)
            # max(x + b, 0) is max(x, -b) + b, and the output's bias includes that last term.
            np.maximum(hidden, -self.hidden_bias, out=hidden)
            np.matmul(hidden.astype(np.float32), self.output, out=logits[start:end])
        logits += self.output_bias
        tags: NDArray[np.uint8] = self.letters[logits.argmax(1)]
        verbs = np.flatnonzero(tags == ord("V"))
        scores = logits[verbs]
        margins = scores[:, self.letters == ord("V")][:, 0] - np.maximum.reduce(
            scores.T[self.nominal]
        )
        tags[verbs[margins * self.output_unit < np.log((1 - DOUBT) / DOUBT)]] = ord("M")
        return tags
