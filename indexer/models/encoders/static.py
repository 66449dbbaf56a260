"""A fixed vector for each word: the sum of its pieces' rows in a transformer's first layer."""

import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from indexer.core.arrays import Floats, ranks, unit
from indexer.core.errors import IndexerError
from indexer.core.home import built_once
from indexer.models.encoders.pieces import Splitter
from indexer.models.encoders.pytorch import load_model
from indexer.models.hub import derived_folder, onnx_file

DIMENSIONS = 128
"""Reduced vectors have this many principal components."""
LENGTH = 200
"""Reduced vectors have this length, so that their components use the range of 8 bits."""


class Static:
    def __init__(self, folder: Path) -> None:
        self.splitter = Splitter(folder)
        built = built_once(derived_folder(folder, "static-2"), lambda to: write_table(folder, to))
        self.name = f"{built.name}-{DIMENSIONS}"
        self.table = np.asarray(np.load(built / "table.npy", mmap_mode="r"))

    def __call__(self, words: list[str]) -> NDArray[np.int8]:
        """Reduced vectors in 8 bits, which the lexicon keeps."""
        vectors = self.vectors(words, dimensions=DIMENSIONS)
        return np.rint(vectors * LENGTH).clip(-127, 127).astype(np.int8)

    def vectors(self, words: list[str], *, dimensions: int | None = None) -> Floats:
        pieces, owners = self.splitter.split(words)
        table, places = self.table[:, :dimensions], ranks(owners)
        sums = np.zeros((len(words), table.shape[1]), np.float32)
        for place in range(places.max(initial=0) + 1):  # All first pieces, then all second ones.
            sums[owners[places == place]] += table[pieces[places == place]]
        return unit(sums)


def write_table(folder: Path, target: Path) -> None:
    """Save the pieces' vectors, turned so that their principal components come first."""
    table = input_embeddings(folder).astype(np.float32)
    table -= table.mean(0)  # Without centring, every cosine would be high.
    sample = table[:: len(table) // 30_000 or 1].astype(np.float64)
    _, components = np.linalg.eigh(sample.T @ sample)
    np.save(target / "table.npy", table @ components[:, ::-1].astype(np.float32))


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
