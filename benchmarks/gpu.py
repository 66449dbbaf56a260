"""The GPU path beside the CPU's, on one machine.

    pip install ".[gpu]"
    python -m benchmarks.gpu [FILE] [--documents 50000]

Without a file it uses the demo's articles. Every core extracts, and one process drives the GPU.
It first times that process with the model taken out, which needs no GPU.
"""

import itertools
import threading
import time
from importlib.resources import files
from typing import Annotated, Any
from unittest.mock import patch

import typer

from indexer import Document, Extractor, IndexerError, reading
from indexer.core.pool import cores
from indexer.models import gpu
from indexer.models.devices import resolve
from indexer.models.encoders import load_on_pytorch, pytorch
from indexer.models.encoders.summaries import Summary
from indexer.text.languages import LANGUAGES

ARTICLES = str(files("indexer.local") / "articles.jsonl")
CPU_DOCUMENTS_PER_CORE = 256


def driver_milliseconds(sample: list[Document]) -> float:
    """The CPU time per document of receiving windows, making tensors and sending summaries back."""
    import torch

    def on_the_card(pieces: torch.Tensor, owners: torch.Tensor, words: int) -> Summary:
        """Stands in for all that runs on the card: the model and the reduction."""
        return Summary(*torch.ones(3, len(pieces), words), torch.ones(len(pieces), 384))

    def answer(*arguments: Any, answer: Any = gpu.answer) -> None:
        clocks.append(time.pthread_getcpuclockid(threading.get_ident()))
        answer(*arguments)

    clocks: list[int] = []
    runner, address = (
        load_on_pytorch("contextual", LANGUAGES["en"].model, "cpu"),
        gpu.GpuProcess().address,
    )
    runner.run = on_the_card
    with (
        patch.multiple(gpu, loaded=lambda *_: runner, answer=answer),
        patch.object(pytorch, "summarise", tuple),
    ):
        threading.Thread(target=gpu.serve, args=(address,), daemon=True).start()
        extractor = Extractor(encoder="contextual", device=address)
        list(extractor.extract_many(sample))
        return 1000 * sum(map(time.clock_gettime, clocks)) / len(sample)


def main(file: Annotated[str, typer.Argument()] = ARTICLES, documents: int = 50_000) -> None:
    def sample(count: int) -> list[Document]:
        return list(itertools.islice(itertools.cycle(corpus), count))

    corpus = [document for _, document in reading.documents(reading.read([file]))]
    milliseconds = driver_milliseconds(sample(5000))
    print(f"The driving process, without its model: {milliseconds:.4f} ms per document")
    counts = {"cpu": min(documents, CPU_DOCUMENTS_PER_CORE * cores())}
    try:
        counts[resolve("cuda")] = documents
    except IndexerError as error:
        print(f"{error}\nTiming {cores()} cores only.")
    keys = {}
    for device, count in counts.items():
        with Extractor(encoder="contextual", device=device, jobs=None) as extractor:
            list(extractor.extract_many(sample(128 * cores())))  # This starts every process.
            started = time.perf_counter()
            keys[device] = [
                {k.key for k in found} for found in extractor.extract_many(sample(count))
            ]
        print(
            f"{device}, {cores()} cores: {count / (time.perf_counter() - started):,.0f} per second"
        )
    if "cuda" in keys:
        shared = sum(len(a & b) for a, b in zip(keys["cpu"], keys["cuda"], strict=False))
        print(f"{shared / sum(map(len, keys['cpu'])):.1%} of the phrases are the same")


if __name__ == "__main__":
    typer.run(main)
