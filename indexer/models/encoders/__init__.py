"""Encoders, which give each word of a passage a vector."""

from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from indexer.core.errors import require_extra
from indexer.core.options import Device, EncoderName

if TYPE_CHECKING:
    from indexer.core.arrays import Floats


class Encoder(Hashable, Protocol):
    def encode(self, passages: Iterable[list[str]]) -> Iterator["Floats"]:
        """Lazily yield a matrix for each passage, with one row per word."""

    def reach(self, words: list[str]) -> int:
        """Return how many of the first words fit into one pass of the encoder."""


def load_encoder(name: EncoderName, model: str, device: Device) -> Encoder:
    """Load an encoder. Only its own module is imported, as each needs different heavy libraries."""
    from indexer.models.devices import resolve
    from indexer.models.hub import model_folder

    if name == "static":
        from indexer.models.encoders.static import Static

        return Static(model_folder(model))
    chosen = resolve(device)
    if name == "elmo":
        for module in ("torch", "h5py"):
            require_extra("elmo", module, "ELMo")
        from indexer.models.encoders.elmo import Elmo

        return Elmo(Path(model).expanduser(), chosen)
    from indexer.models.encoders.pytorch import TorchRunner
    from indexer.models.encoders.transformer import OnnxRunner, Transformer

    folder = model_folder(model)
    runner = TorchRunner(folder, chosen) if chosen == "cuda" else OnnxRunner(folder)
    return Transformer(folder, runner)
