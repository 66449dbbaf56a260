"""Words to a transformer's word pieces, and to windows of them."""

import functools
import itertools
import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tokenizers import Tokenizer

from indexer.arrays import Ints

WINDOW = 256
MOST_PIECES = 16
"""Of one word. Longer ones are noise, such as hashes."""


class Window(NamedTuple):
    pieces: Ints
    """With the model's opening and closing marks."""
    owners: Ints
    """For each piece, the word of this window that it belongs to, or -1 for a mark."""
    words: int


def pool(hidden: Any, owners: Any, words: Any, library: Any = np) -> Any:
    """Sum each word's pieces. It takes NumPy arrays or tensors, of one window or a batch."""
    return library.asarray(owners[..., None, :] == words[:, None], dtype=hidden.dtype) @ hidden


class Splitter:
    def __init__(self, folder: Path) -> None:
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        probe = self.tokenizer.encode("a")
        inner = np.flatnonzero(np.array(probe.special_tokens_mask) == 0)
        self.opening, self.closing = probe.ids[: inner[0]], probe.ids[inner[-1] + 1 :]
        config = json.loads((folder / "config.json").read_text())
        limit = min(WINDOW, config.get("max_position_embeddings", 2 * WINDOW) - 2)
        self.room = limit - len(self.opening) - len(self.closing)
        self.pieces = functools.lru_cache(50_000)(self.split)

    def split(self, word: str) -> list[int]:
        # Byte-level vocabularies mark a word's start by the space before it.
        text = f" {word.rstrip() or '.'}"
        return list(self.tokenizer.encode(text, add_special_tokens=False).ids[:MOST_PIECES])

    def window(self, words: list[str]) -> Window:
        """As many of the first words as fit."""
        pieces = list(map(self.pieces, words[: self.room]))
        sizes = np.fromiter(map(len, pieces), np.intp)
        count = int(np.searchsorted(sizes.cumsum(), self.room, side="right"))
        ids = [*self.opening, *itertools.chain.from_iterable(pieces[:count]), *self.closing]
        owners = np.repeat(np.arange(count), sizes[:count])
        marked = np.pad(owners, (len(self.opening), len(self.closing)), constant_values=-1)
        return Window(np.array(ids, np.int64), marked, count)
