"""Splitting words into a transformer's word pieces, and passages into windows."""

import functools
import itertools
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tokenizers import Tokenizer
from tokenizers.normalizers import BertNormalizer
from tokenizers.pre_tokenizers import BertPreTokenizer

from indexer.core.arrays import Ints

WINDOW = 256
PADDED = -2
"""The owner of a piece that only fills a window up to the length of its batch."""
LONGEST_WORD = 48
"""Only this many characters of a word are read. Longer words are noise, such as hashes."""
BERT_PART = re.compile(r"[a-z0-9]+|\S")


class Window(NamedTuple):
    pieces: Ints
    """Piece ids, including the model's special tokens at both ends."""
    owners: Ints
    """For each piece, the position of its word in this window, or -1 for a special token."""
    words: int


class Windows(NamedTuple):
    """A batch of windows, each array shaped (window, piece). It is cheap to send to a process."""

    pieces: Ints
    owners: Ints

    @classmethod
    def of(cls, windows: Sequence[Window]) -> Windows:
        shape = len(windows), max(len(window.pieces) for window in windows)
        padded = cls(np.zeros(shape, np.int32), np.full(shape, PADDED, np.int16))
        for pieces, owners, window in zip(*padded, windows, strict=True):
            pieces[: len(window.pieces)], owners[: len(window.owners)] = (
                window.pieces,
                window.owners,
            )
        return padded


def pool(hidden: Any, owners: Any, words: Any, library: Any = np) -> Any:
    """Sum each word's pieces. It takes NumPy arrays or tensors, of one window or a batch."""
    return library.asarray(owners[..., None, :] == words[:, None], dtype=hidden.dtype) @ hidden


class Splitter:
    def __init__(self, folder: Path) -> None:
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self._model, normaliser = self.tokenizer.model, self.tokenizer.normalizer
        self._is_uncased_bert = (
            isinstance(normaliser, BertNormalizer)
            and normaliser.lowercase
            and isinstance(self.tokenizer.pre_tokenizer, BertPreTokenizer)
        )
        self._pieces = functools.lru_cache(50_000)(self._pieces_of)
        probe = self.tokenizer.encode("a")
        inner = np.flatnonzero(np.array(probe.special_tokens_mask) == 0)
        self.opening, self.closing = probe.ids[: inner[0]], probe.ids[inner[-1] + 1 :]
        config = json.loads((folder / "config.json").read_text())
        self.limit: int = config.get("max_position_embeddings", 2 * WINDOW) - 2

    def split(self, words: list[str]) -> tuple[Ints, Ints]:
        """The words' pieces, and for each piece the number of its word."""
        pieces = list(map(self._pieces, words))
        owners = np.arange(len(words)).repeat(list(map(len, pieces)))
        return np.fromiter(itertools.chain.from_iterable(pieces), np.int64, len(owners)), owners

    def _pieces_of(self, word: str) -> list[int]:
        word = word.rstrip()[:LONGEST_WORD] or "."
        if self._is_uncased_bert and word.isascii() and word.isprintable():
            # The tokenizer's first two steps take eight times as long, and here do no more.
            parts = BERT_PART.findall(word.lower())
            return [piece.id for part in parts for piece in self._model.tokenize(part)]
        # Byte-level vocabularies mark a word's start by the space before it.
        ids: list[int] = self.tokenizer.encode(f" {word}", add_special_tokens=False).ids
        return ids

    def window(self, words: list[str], size: int = WINDOW) -> Window:
        """Make a window of as many of the first words as fit in `size` pieces, and at least one."""
        room = min(size, self.limit) - len(self.opening) - len(self.closing)
        words = words[:room]
        pieces, owners = self.split(words)
        count = max(int(owners[room]), 1) if len(pieces) > room else len(words)
        end = min(owners.searchsorted(count), room)
        marks = (len(self.opening), len(self.closing))
        ids = np.array([*self.opening, *pieces[:end].tolist(), *self.closing], np.int64)
        return Window(ids, np.pad(owners[:end], marks, constant_values=-1), count)
