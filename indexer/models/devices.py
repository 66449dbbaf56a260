"""Choose between the CPU and a GPU."""

import functools
import os
from importlib.util import find_spec
from typing import Literal

from indexer.core.errors import IndexerError
from indexer.core.options import Device, Options, require_choice
from indexer.models.gpu import GpuAddress

Placement = Literal["cpu", "cuda"] | GpuAddress
"""Where an encoder runs: in this process, or in the one that drives the GPU."""


def device_for(options: Options, device: Device | GpuAddress) -> Placement:
    """Where to encode. For static vectors that is the CPU, found without importing PyTorch."""
    if isinstance(device, GpuAddress):
        return "cpu" if options.encoder == "static" else device
    if options.encoder != "static":
        return resolve(device)
    # An invalid or missing device is still an error.
    resolve("cpu" if device == "auto" else device)
    return "cpu"


def resolve(device: Device) -> Literal["cpu", "cuda"]:
    require_choice("device", device, Device)
    if device == "cpu":
        return "cpu"
    obstacle = cuda_obstacle()
    if obstacle and device == "cuda":
        raise IndexerError(f"The device is cuda, but {obstacle}, or choose the device cpu.")
    return "cpu" if obstacle else "cuda"


@functools.cache
def cuda_obstacle() -> str | None:
    if not find_spec("torch"):
        return 'PyTorch is not installed. Add it with: pip install "keyphrase-indexer[gpu]"'
    # Ask the driver instead of starting CUDA, which would not survive a later fork.
    os.environ.setdefault("PYTORCH_NVML_BASED_CUDA_CHECK", "1")
    import torch

    return None if torch.cuda.is_available() else "PyTorch sees no GPU. Check nvidia-smi"
