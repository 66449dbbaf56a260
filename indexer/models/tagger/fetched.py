"""A tagger that is distilled on this machine from a spaCy model, when its language is first met.

The package cannot hold these, as most of the models' licences forbid it.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from indexer.core.home import built_once, home
from indexer.models.tagger.embedding import Embedding
from indexer.models.tagger.window import WindowTagger


class FetchedTagger(WindowTagger):
    def __init__(self, spacy_model: str, letter: Callable[[str], str]) -> None:
        """`letter` maps each of the model's labels to the letter that `tag` gives for it."""

        def build(folder: Path) -> None:
            from indexer.models.tagger.distillation import distil

            distil(spacy_model, letter, folder)

        self.name = f"tagger-3-{spacy_model}"
        folder = built_once(home() / "models" / self.name, build)
        super().__init__(weights := np.load(folder / "network.npz"))
        self.embedding, self.unit = Embedding(folder), weights["unit"]

    def embed(self, words: list[str]) -> NDArray[Any]:
        rows: NDArray[Any] = np.rint(self.embedding(words) / self.unit).clip(-127, 127)
        return rows.astype(np.int8)
