"""Contextual vectors from a Hugging Face encoder."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from indexer.core.arrays import Floats
from indexer.core.batching import batched
from indexer.models import runtime
from indexer.models.encoders.export import int8_model
from indexer.models.encoders.pieces import Splitter, Window, pool

Runner = Callable[[Sequence[Window]], Iterable[Floats]]
LOOKAHEAD = 1024
"""How many passages are read ahead, so that a GPU can sort them into batches by length."""


class Transformer:
    def __init__(self, folder: Path, runner: Runner) -> None:
        self.splitter = Splitter(folder)
        self.runner = runner

    def encode(self, passages: Iterable[list[str]]) -> Iterator[Floats]:
        for batch in batched(passages, max_count=LOOKAHEAD):
            windows = [list(self.windows(passage)) for passage in batch]
            vectors = iter(self.runner(list(itertools.chain.from_iterable(windows))))
            yield from (np.vstack([next(vectors) for _ in own]) for own in windows)

    def reach(self, words: list[str]) -> int:
        return self.splitter.window(words).words

    def windows(self, words: list[str]) -> Iterator[Window]:
        while words:
            yield (window := self.splitter.window(words))
            words = words[window.words :]


class OnnxRunner:
    """Runs one window per call. 8-bit scales depend on the whole input, so a batch would make one
    document's vectors depend on the others.
    """

    def __init__(self, folder: Path) -> None:
        self.session = runtime.session(int8_model(folder))
        self.inputs = [each.name for each in self.session.get_inputs()]

    def __call__(self, windows: Sequence[Window]) -> Iterator[Floats]:
        return (pool(self.hidden(w), w.owners, np.arange(w.words)) for w in windows)

    def hidden(self, window: Window) -> Floats:
        ids = window.pieces[None]
        feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        hidden: Floats = self.session.run(None, {name: feed[name] for name in self.inputs})[0][0]
        return hidden
