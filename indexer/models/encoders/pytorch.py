"""Running a transformer on PyTorch, which is how it runs on a GPU."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from indexer.core.arrays import Floats
from indexer.core.errors import IndexerError, require_extra
from indexer.models.encoders.pieces import Window, pool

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
    """Runs windows in batches of similar length, in half precision on a GPU."""

    def __init__(self, folder: Path, device: str) -> None:
        model = load_model(folder).to(device)
        self.model = model.half() if device == "cuda" else model
        self.batch_size = 256

    def __call__(self, windows: Sequence[Window]) -> list[Floats]:
        import torch

        waiting = sorted(range(len(windows)), key=lambda place: -len(windows[place].pieces))
        vectors: dict[int, Floats] = {}
        while batch := waiting[: self.batch_size]:
            try:
                vectors.update(zip(batch, self.run([windows[i] for i in batch]), strict=True))
                del waiting[: len(batch)]
            except torch.OutOfMemoryError as error:
                if len(batch) == 1:
                    raise IndexerError(
                        "The GPU has no memory for one window. Free it, or choose the device cpu."
                    ) from error
                self.batch_size = len(batch) // 2
                log.warning("The GPU ran out of memory: batches are now %d", self.batch_size)
        return [vectors[place] for place in range(len(windows))]

    def run(self, windows: list[Window]) -> list[Floats]:
        import torch

        def padded(rows: list[Any], value: int) -> torch.Tensor:
            table = np.full((len(rows), max(map(len, rows))), value, np.int64)
            for target, row in zip(table, rows, strict=True):
                target[: len(row)] = row
            return torch.from_numpy(table).to(self.model.device)

        pieces = padded([w.pieces for w in windows], self.model.config.pad_token_id or 0)
        owners = padded([w.owners for w in windows], -2)
        words = torch.arange(max(w.words for w in windows), device=self.model.device)
        with torch.inference_mode():
            hidden = self.model(input_ids=pieces, attention_mask=(owners != -2).long())[0]
            pooled = pool(hidden, owners, words, torch).cpu().float().numpy()
        return [rows[: window.words] for rows, window in zip(pooled, windows, strict=True)]
