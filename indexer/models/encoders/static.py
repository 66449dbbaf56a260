"""A fixed vector for each word, from a transformer's first layer or from a spaCy model."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from indexer.core.arrays import Floats, Ints, find, ranks, unit
from indexer.core.errors import IndexerError
from indexer.core.home import built_once, home
from indexer.models.encoders.pieces import Splitter
from indexer.models.encoders.pytorch import load_model
from indexer.models.hub import derived_folder, onnx_file
from indexer.models.spacy_models import load_spacy_vectors
from indexer.models.tagger.hashing import sorted_pairs, string_ids

DIMENSIONS = 128
"""Reduced vectors have this many principal components."""
LENGTH = 200
"""Reduced vectors have this length, so that their components use the range of 8 bits."""


class Static(ABC):
    def __init__(self, built: Path) -> None:
        self.name = f"{built.name}-{DIMENSIONS}"
        self.table = np.asarray(np.load(built / "table.npy", mmap_mode="r"))

    def __call__(self, words: list[str]) -> NDArray[np.int8]:
        """Reduced vectors in 8 bits, which the lexicon keeps."""
        vectors = self.vectors(words, dimensions=DIMENSIONS)
        return np.rint(vectors * LENGTH).clip(-127, 127).astype(np.int8)

    def vectors(self, words: list[str], *, dimensions: int | None = None) -> Floats:
        pieces, owners = self.split(words)
        table, places = self.table[:, :dimensions], ranks(owners)
        sums = np.zeros((len(words), table.shape[1]), np.float32)
        for place in range(places.max(initial=0) + 1):  # All first pieces, then all second ones.
            sums[owners[places == place]] += table[pieces[places == place]]
        return unit(sums)

    @abstractmethod
    def split(self, words: list[str]) -> tuple[Ints, Ints]:
        """The table's rows for the words' pieces, and the number of each piece's word."""


class FirstLayer(Static):
    """A word's vector is the sum of its pieces' rows."""

    def __init__(self, folder: Path) -> None:
        def build(target: Path) -> None:
            write_table(input_embeddings(folder), target)

        super().__init__(built_once(derived_folder(folder, "static-2"), build))
        self.splitter = Splitter(folder)

    def split(self, words: list[str]) -> tuple[Ints, Ints]:
        return self.splitter.split(words)


class SpacyVectors(Static):
    """The vectors that come with a tagger, so that a language needs no second download."""

    def __init__(self, spacy_model: str) -> None:
        def build(target: Path) -> None:
            vectors = load_spacy_vectors(spacy_model)
            write_table(np.asarray(vectors.data), target)
            np.save(target / "rows.npy", sorted_pairs(vectors.key2row.items()))

        super().__init__(built := built_once(home() / "models" / f"static-2-{spacy_model}", build))
        self.ids, self.rows = np.asarray(np.load(built / "rows.npy", mmap_mode="r"))

    def split(self, words: list[str]) -> tuple[Ints, Ints]:
        """A word is its only piece. One that the model lacks has none, and a vector of zeros."""
        owners, places = find(self.ids, string_ids([word.rstrip() for word in words]))
        return self.rows[places].astype(np.intp), owners


def write_table(vectors: Floats, target: Path) -> None:
    """Save the vectors, turned so that their principal components come first."""
    table = vectors.astype(np.float32)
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
