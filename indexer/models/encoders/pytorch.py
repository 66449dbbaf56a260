"""Running a transformer on PyTorch, which is how it runs on a GPU."""

import logging
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from indexer.core.arrays import Floats
from indexer.core.errors import IndexerError, require_extra
from indexer.models.encoders.pieces import PADDED, Windows, pool
from indexer.models.encoders.summaries import Summary, summarise

log = logging.getLogger(__name__)


def load_model(folder: Path) -> Any:
    require_extra("gpu", "transformers", f"The model {folder.name}")
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model = transformers.AutoModel.from_pretrained(folder, trust_remote_code=False)
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise IndexerError(f"PyTorch cannot load the model in {folder}: {cause}") from error
    return (model.get_encoder() if model.config.is_encoder_decoder else model).float().eval()


class TorchRunner:
    """Runs windows in batches, in half precision on a GPU."""

    def __init__(self, folder: Path, device: str) -> None:
        model = load_model(folder).to(device)
        self.model = model.half() if device == "cuda" else model
        self.batch_size = 256

    def encode(self, windows: Windows) -> Floats:
        return self._in_batches(windows, lambda words: [words])[0]

    def summarise(self, windows: Windows) -> Summary:
        return Summary(*self._in_batches(windows, summarise))

    def run(self, pieces: Any, owners: Any, words: int) -> Any:
        """Word vectors on the device, shaped (window, word, dimension)."""
        import torch

        is_real = owners != PADDED
        pieces = pieces.where(is_real, self.model.config.pad_token_id or 0)
        hidden = self.model(input_ids=pieces.long(), attention_mask=is_real.long())[0]
        return pool(hidden, owners, torch.arange(words, device=owners.device), torch).float()

    def _in_batches(self, windows: Windows, reduce: Callable[[Any], Iterable[Any]]) -> list[Floats]:
        """Run the model, reduce its output on the device, and fetch only what that gives."""
        import torch

        done, words, results = 0, int(windows.owners.max()) + 1, []
        while size := min(self.batch_size, len(windows.pieces) - done):
            try:
                with torch.inference_mode():
                    batch = (torch.from_numpy(each[done : done + size]) for each in windows)
                    pieces, owners = (each.to(self.model.device) for each in batch)
                    results.append(
                        [each.cpu().numpy() for each in reduce(self.run(pieces, owners, words))]
                    )
                done += size
            except torch.OutOfMemoryError as error:
                if size == 1:
                    raise IndexerError(
                        "The GPU has no memory for one window. Free it, or choose the device cpu."
                    ) from error
                self.batch_size = size // 2
                log.warning("The GPU ran out of memory: batches are now %d", self.batch_size)
        return [np.concatenate(parts) for parts in zip(*results, strict=True)]
