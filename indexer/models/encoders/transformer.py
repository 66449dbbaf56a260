"""Contextual vectors from a Hugging Face encoder: the part of the work that a CPU always does."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from indexer.core.arrays import Floats
from indexer.core.batching import batched
from indexer.models.encoders.pieces import Splitter, Window, Windows
from indexer.models.encoders.summaries import Summary

WINDOWS_AT_ONCE = 64
OPENING = 128
"""A summary reads this many pieces. Twice as many gain little in F1 or in search."""


class Runner(Protocol):
    """Runs the model. Each result has a row for each window, padded to the longest."""

    def encode(self, windows: Windows) -> Iterable[Floats]: ...

    def summarise(self, windows: Windows) -> Summary: ...


class Transformer:
    def __init__(self, folder: Path, runner: Runner) -> None:
        self.splitter = Splitter(folder)
        self.runner = runner

    def encode(self, passages: Iterable[list[str]]) -> Iterator[Floats]:
        for batch in batched(passages, max_count=WINDOWS_AT_ONCE):
            windows = [list(self.windows(passage)) for passage in batch]
            vectors = iter(self.runner.encode(Windows.of(list(itertools.chain(*windows)))))
            yield from (np.vstack([next(vectors)[: each.words] for each in own]) for own in windows)

    def summarise(self, passages: Sequence[list[str]]) -> list[Summary]:
        summaries = []
        openings = (self.splitter.window(words, OPENING) for words in passages)
        for windows in batched(openings, max_count=WINDOWS_AT_ONCE):
            rows = zip(*self.runner.summarise(Windows.of(windows)), strict=True)
            summaries += [
                Summary(*row).of_words(w.words) for row, w in zip(rows, windows, strict=True)
            ]
        return summaries

    def windows(self, words: list[str]) -> Iterator[Window]:
        while words:
            yield (window := self.splitter.window(words))
            words = words[window.words :]
