"""Reducing a passage's word vectors to the few numbers that the default method needs."""

from typing import Any, NamedTuple

import numpy as np

from indexer.core.arrays import Floats


class Summary(NamedTuple):
    """Each field but the last has a number for each word."""

    lengths: Floats
    """The length of the word's vector."""
    shares: Floats
    """The vector's component along the passage's."""
    ties: Floats
    """The cosine to the next word. The last word has none."""
    vector: Floats
    """The passage's vector, of length one."""

    def of_words(self, count: int) -> Summary:
        """The summary without the padding after `count` words."""
        return Summary(
            self.lengths[:count], self.shares[:count], self.ties[: count - 1], self.vector
        )


def summarise(words: Any) -> Summary:
    """`words` is an array or a tensor, shaped (word, dimension) or (passage, word, dimension).

    Padding must be zeros. On a GPU this runs on the card, so that the vectors never leave it.
    """
    lengths = (words * words).sum(-1) ** 0.5
    total = words.sum(-2)
    vector = total / ((total * total).sum(-1)[..., None] ** 0.5 + 1e-12)
    products = (words[..., 1:, :] * words[..., :-1, :]).sum(-1)
    ties = products / (lengths[..., 1:] * lengths[..., :-1] + 1e-12)
    return Summary(lengths, (words @ vector[..., None])[..., 0], ties, vector)


def packed(vector: Floats) -> bytes:
    """A vector's direction in 8 bits a dimension, which changes a cosine by about 0.001."""
    return np.rint(vector * (127 / np.abs(vector).max(initial=1e-9))).astype(np.int8).tobytes()
