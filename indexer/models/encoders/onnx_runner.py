"""Running a transformer on ONNX Runtime in 8 bits, which is how it runs on a CPU."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from indexer.core.arrays import Floats
from indexer.models import runtime
from indexer.models.encoders.export import int8_model
from indexer.models.encoders.pieces import PADDED, Windows, pool
from indexer.models.encoders.summaries import Summary, summarise


class OnnxRunner:
    """Runs one window per call, because 8-bit scales depend on the whole input.

    In a batch, one document's vectors would depend on the others.
    """

    def __init__(self, folder: Path) -> None:
        self.session = runtime.session(int8_model(folder))
        self.inputs = [each.name for each in self.session.get_inputs()]

    def encode(self, windows: Windows) -> Iterator[Floats]:
        for pieces, owners in zip(*windows, strict=True):
            ids, owners = pieces[None, owners != PADDED].astype(np.int64), owners[owners != PADDED]
            feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
            hidden = self.session.run(None, {name: feed[name] for name in self.inputs})[0][0]
            yield pool(hidden, owners, np.arange(owners.max() + 1))

    def summarise(self, windows: Windows) -> Summary:
        return Summary(*zip(*map(summarise, self.encode(windows)), strict=True))  # type: ignore[arg-type]
