"""The GPU path beside the CPU's, on one machine.

    pip install ".[gpu]"
    python -m benchmarks.gpu [FILE] [--documents 20000]

Without a file it uses the demo's articles. Every core tags, and one process drives the GPU.
"""

import itertools
import time
from importlib.resources import files
from typing import Annotated

import typer

from indexer import Extractor, IndexerError, reading
from indexer.core.pool import cores
from indexer.models.devices import resolve

ARTICLES = str(files("indexer.local") / "articles.jsonl")
CPU_DOCUMENTS_A_CORE = 256


def main(file: Annotated[str, typer.Argument()] = ARTICLES, documents: int = 20_000) -> None:
    corpus = [document for _, document in reading.documents(reading.read([file]))]
    counts = {"cpu": min(documents, CPU_DOCUMENTS_A_CORE * cores())}
    try:
        counts[resolve("cuda")] = documents
        import torch

        print(f"{torch.cuda.get_device_name()}, {cores()} cores")
    except IndexerError as error:
        print(f"{error}\nTiming {cores()} cores only.")
    for method in ("default", "midpoint"):
        keys = {}
        for device, count in counts.items():
            sample = list(itertools.islice(itertools.cycle(corpus), count))
            with Extractor(method=method, encoder="contextual", device=device, jobs=None) as each:
                list(each.extract_many(sample[: 128 * cores()]))  # Starts every process.
                started = time.perf_counter()
                keys[device] = [{k.key for k in found} for found in each.extract_many(sample)]
            print(f"{method} on {device}: {count / (time.perf_counter() - started):,.0f} a second")
        if "cuda" in keys:
            shared = sum(len(a & b) for a, b in zip(keys["cpu"], keys["cuda"], strict=False))
            print(f"  {shared / sum(map(len, keys['cpu'])):.1%} of the phrases are the same")


if __name__ == "__main__":
    typer.run(main)
