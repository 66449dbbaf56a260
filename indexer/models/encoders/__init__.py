"""Encoders, which give each word of a passage a vector that depends on its context."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

from indexer.core.arrays import Floats
from indexer.core.errors import require_extra
from indexer.core.options import EncoderName
from indexer.models.devices import Placement
from indexer.models.encoders.summaries import Summary
from indexer.models.gpu import GpuAddress, Remote
from indexer.models.hub import model_folder


class Encoder(Hashable, Protocol):
    def encode(self, passages: Iterable[list[str]]) -> Iterator[Floats]:
        """Lazily yield a matrix for each passage, with one row per word."""

    def summarise(self, passages: Sequence[list[str]]) -> list[Summary]:
        """Summarise as many of each passage's first words as the encoder reads in one pass."""


def load_encoder(name: EncoderName, model: str, placement: Placement) -> Encoder:
    """Only the chosen encoder's module is imported, as each needs different heavy libraries."""
    from indexer.models.encoders.transformer import Transformer

    runner: Any
    if isinstance(placement, GpuAddress):
        runner = Remote(placement, name, model)
    elif name == "elmo" or placement == "cuda":
        runner = load_on_pytorch(name, model, placement)
    else:
        from indexer.models.encoders.onnx_runner import OnnxRunner

        runner = OnnxRunner(model_folder(model))
    encoder: Encoder = runner if name == "elmo" else Transformer(model_folder(model), runner)
    return encoder


def load_on_pytorch(name: EncoderName, model: str, device: str) -> Any:
    """The part of an encoder that can run on a GPU. It has the same two methods."""
    if name == "elmo":
        for module in ("torch", "h5py"):
            require_extra("elmo", module, "ELMo")
        from indexer.models.encoders.elmo import Elmo

        return Elmo(Path(model).expanduser(), device)
    from indexer.models.encoders.pytorch import TorchRunner

    return TorchRunner(model_folder(model), device)
