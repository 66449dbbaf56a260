"""The network of every tagger: one hidden layer over a window of five words.

A word's contribution from each place in the window depends on the word alone, so callers cache it,
and the hidden layer is five look-ups and a sum. All arithmetic is on integers, so no rounding makes
one text's tags depend on another's.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from indexer.core.arrays import Floats, Ints

LETTERS = "NPJWDGCSTVIKR"
"""The tags that a network chooses from. See `text.tags`."""
REACH = 2
"""A tag depends on this many words to either side."""
WINDOW, HIDDEN = 2 * REACH + 1, 96
DOUBT = 0.05
"""A verb with at least this probability of being a noun or adjective may be part of a phrase."""
BLOCK = 1024
"""Words are tagged this many at a time, which keeps the hidden layer in the processor's cache."""


class Layer(NamedTuple):
    weights: Floats
    """Shaped (input, output)."""
    bias: Floats


class WindowTagger(ABC):
    name: str

    def __init__(self, weights: Mapping[str, Any]) -> None:
        """`weights` are as `quantised` gives them."""
        # Sums of products of small integers are exact in 32-bit floats, which BLAS is fast at.
        self.hidden = weights["hidden"].astype(np.float32)
        self.output = weights["output"].astype(np.float32)
        self.hidden_bias, self.output_bias = weights["hidden_bias"], weights["output_bias"]
        self.hidden_scale = np.float32(weights["hidden_scale"])
        self.output_unit = weights["output_unit"]
        self.letters = np.frombuffer(LETTERS.encode(), np.uint8)
        self.nominal = [LETTERS.index(letter) for letter in "NPJ"]

    @abstractmethod
    def embed(self, words: list[str]) -> NDArray[Any]:
        """A short row of integers for each word, to be stored."""

    def prepare(self, embedded: NDArray[Any]) -> NDArray[Any]:
        """Each word's contribution to the hidden layer, shaped (word, place in window, unit)."""
        products = np.rint(embedded.astype(np.float32) @ self.hidden * self.hidden_scale)
        prepared: NDArray[Any] = products.astype(np.int16).reshape(-1, WINDOW, HIDDEN)
        return prepared

    def tag(self, prepared: NDArray[Any], rows: Ints) -> NDArray[np.uint8]:
        """The tag of each word in `prepared[rows]`. Row 0 is zeros, and separates the texts."""
        contributions = prepared.reshape(-1, HIDDEN)
        padded = np.zeros(len(rows) + 2 * REACH, np.intp)
        padded[REACH:-REACH] = rows * WINDOW
        logits = np.empty((len(rows), len(LETTERS)), np.float32)
        for start in range(0, len(rows), BLOCK):
            end = min(start + BLOCK, len(rows))
            hidden = contributions.take(padded[start:end], axis=0)
            for place in range(1, WINDOW):
                hidden += contributions.take(padded[start + place : end + place] + place, axis=0)
            # max(x + b, 0) is max(x, -b) + b, and the output's bias includes that last term.
            np.maximum(hidden, -self.hidden_bias, out=hidden)
            np.matmul(hidden.astype(np.float32), self.output, out=logits[start:end])
        logits += self.output_bias
        tags: NDArray[np.uint8] = self.letters[logits.argmax(1)]
        verbs = np.flatnonzero(tags == ord("V"))
        scores = logits[verbs].T
        margins = scores[LETTERS.index("V")] - np.maximum.reduce(scores[self.nominal])
        tags[verbs[margins * self.output_unit < np.log((1 - DOUBT) / DOUBT)]] = ord("M")
        return tags


def quantised(hidden: Layer, output: Layer, embedded: Floats, unit: float) -> dict[str, Any]:
    """A trained network as integers, small enough that the tagger's sums cannot overflow.

    `embedded` is a sample of the words' rows, and `unit` what 1 stands for once they are integers.
    """
    by_place = np.hstack(np.vsplit(hidden.weights, WINDOW))
    hidden_weights, hidden_step = in_8_bits(by_place)
    output_weights, output_step = in_8_bits(output.weights)
    hidden_unit = np.abs(embedded @ by_place).max() / 400
    hidden_bias = np.rint(hidden.bias / hidden_unit).astype(np.int16)
    output_unit = hidden_unit * output_step
    output_bias = np.rint(output.bias / output_unit) + hidden_bias.astype(np.int64) @ output_weights
    return {
        "hidden": hidden_weights,
        "hidden_bias": hidden_bias,
        "hidden_scale": unit * hidden_step / hidden_unit,
        "output": output_weights,
        "output_bias": output_bias.astype(np.float32),
        "output_unit": output_unit,
    }


def in_8_bits(values: Floats) -> tuple[NDArray[np.int8], float]:
    """The values as integers, and what 1 stands for."""
    step = float(np.abs(values).max() / 127)
    return np.rint(values / step).astype(np.int8), step
