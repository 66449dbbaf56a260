"""A fixed vector for each word: the sum of its pieces' rows in a transformer's first layer."""

import itertools
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from indexer.core.arrays import Floats, grown, unit
from indexer.core.batching import batched
from indexer.core.errors import IndexerError
from indexer.core.home import built_once
from indexer.models.encoders.pieces import Splitter
from indexer.models.encoders.pytorch import load_model
from indexer.models.hub import derived_folder, onnx_file

LOOKAHEAD = 64
CAPACITY = 60_000
"""The cache is emptied when it holds more words than this, which bounds a worker's memory."""


class Static:
    def __init__(self, folder: Path) -> None:
        self.splitter = Splitter(folder)
        built = built_once(derived_folder(folder, "static-1"), lambda to: write_table(folder, to))
        self.table = np.asarray(np.load(built / "table.npy", mmap_mode="r"))
        self.rows: dict[str, int] = {}
        self.vectors: Floats = np.empty(0, np.float32)

    def encode(self, passages: Iterable[list[str]]) -> Iterator[Floats]:
        for batch in batched(passages, max_count=LOOKAHEAD):
            self.learn(itertools.chain(*batch))
            yield from map(self.look_up, batch)

    def reach(self, words: list[str]) -> int:
        return len(words)

    def look_up(self, words: list[str]) -> Floats:
        return self.vectors.take(list(map(self.rows.__getitem__, words)), axis=0)

    def learn(self, words: Iterable[str]) -> None:
        """Compute and cache the vectors of unseen words, which is cheaper for many at once."""
        if len(self.rows) > CAPACITY:
            self.rows.clear()
        if new := list(set(words).difference(self.rows)):
            pieces, owners = self.splitter.split(new)
            ranks = np.arange(len(owners)) - owners.searchsorted(owners)
            sums = np.zeros((len(new), self.table.shape[1]), np.float32)
            for rank in range(ranks.max(initial=0) + 1):  # All first pieces, then all second ones.
                sums[owners[ranks == rank]] += self.table[pieces[ranks == rank]]
            self.vectors = grown(self.vectors, len(self.rows), unit(sums))
            self.rows.update(zip(new, itertools.count(len(self.rows))))


def write_table(folder: Path, target: Path) -> None:
    table = input_embeddings(folder).astype(np.float32)
    table -= table.mean(0)  # Without centring, every cosine would be high.
    np.save(target / "table.npy", table)


def input_embeddings(folder: Path) -> Floats:
    """The model's first layer: the matrix with a row for each piece of its vocabulary."""
    config = json.loads((folder / "config.json").read_text())
    tensors: Iterable[Floats]
    if (folder / "model.safetensors").exists() and "bfloat16" not in config.values():
        from safetensors.numpy import load_file

        stored = load_file(folder / "model.safetensors")
        tensors = (stored[name] for name in sorted(stored, key=lambda name: "embed" not in name))
    elif published := onnx_file(folder):
        import onnx

        tensors = map(onnx.numpy_helper.to_array, onnx.load(published).graph.initializer)
    else:
        tensors = [load_model(folder).get_input_embeddings().weight.detach().numpy()]
    for tensor in tensors:
        if tensor.ndim == 2 and len(tensor) == config.get("vocab_size"):
            return tensor
    raise IndexerError(f"The model in {folder} has no table of word pieces: choose a text encoder.")
