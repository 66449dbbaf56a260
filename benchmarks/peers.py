"""Speed, F1@10 and peak memory beside the peers, on the same texts in one run.

    pip install ".[peers]"
    python -m benchmarks.peers FILE... [--only NAME]... [--plot docs/images/peers.png]

Each contender gets a fresh process on one core, which has seen none of the documents. A peer is
timed on documents that are already in memory, once its models have loaded. `indexer extract` is
timed as a whole process, reading and writing JSON, less its time on the openings of two texts.
"""

import json
import multiprocessing
import os
import resource
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from benchmarks.contenders import PEERS, TOP
from benchmarks.measure import one_thread, peak_megabytes
from indexer import Document
from tests.processes import COMMAND

OURS = {"indexer": "static", "indexer-contextual": "contextual"}
CONTENDERS = [*OURS, *PEERS]
ENGLISH = [name for name in CONTENDERS if name != "jieba"]
SLOW = 20
"""Seconds. A run that takes longer is not repeated."""


class Run(NamedTuple):
    seconds: float
    megabytes: float
    phrases: list[list[str]]


def run(name: str, documents: list[Document], language: str) -> Run:
    warm_up = [Document(each.text[:300]) for each in documents[:2]]
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    if name in OURS:
        start_up = statistics.median(run_command(name, warm_up).seconds for _ in range(3))
        whole = run_command(name, documents)
        return whole._replace(seconds=whole.seconds - start_up)
    extract = PEERS[name](language)
    extract(warm_up)
    started = time.perf_counter()
    phrases = extract(documents)
    return Run(time.perf_counter() - started, peak_megabytes(), phrases)


def run_command(name: str, documents: list[Document]) -> Run:
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file, tempfile.TemporaryFile() as out:
        print(*(json.dumps(each._asdict()) for each in documents), sep="\n", file=file, flush=True)
        flags = ["--json", "--jobs", "1", "--device", "cpu", "--encoder", OURS[name]]
        started = time.perf_counter()
        subprocess.run(
            [*COMMAND, "extract", file.name, *flags],
            stdout=out,
            stderr=subprocess.DEVNULL,
            check=True,
        )
        seconds = time.perf_counter() - started
        out.seek(0)
        phrases = [[each["phrase"] for each in json.loads(line)["keyphrases"]] for line in out]
    return Run(
        seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6, phrases
    )


def main(
    files: list[Path],
    only: Annotated[list[str] | None, typer.Option(help=", ".join(CONTENDERS))] = None,
    repeats: Annotated[int, typer.Option(help="Runs to take the median of.")] = 3,
    plot: Annotated[Path | None, typer.Option(help="Draw the first file's results.")] = None,
) -> None:
    from indexer.evaluation.keyphrases import score
    from indexer.reading.labels import read_labelled
    from indexer.text.detection import main_language

    one_thread()
    spawn = multiprocessing.get_context("spawn")
    print("| File | Extractor | Documents per second | F1@10 | Peak MB |\n|---|---|--:|--:|--:|")
    for file in files:
        labelled = read_labelled(file)
        documents = [each.document for each in labelled]
        language = main_language(documents)
        runs: dict[str, list[Run]] = {name: [] for name in only or ENGLISH}
        for _ in range(repeats):  # In turns, so that a noisy minute falls on all alike.
            for name, done in runs.items():
                if not done or done[0].seconds < SLOW:
                    with ProcessPoolExecutor(1, spawn) as process:
                        done.append(process.submit(run, name, documents, language).result())
        points = {}
        for name, done in runs.items():
            speed = len(documents) / statistics.median(each.seconds for each in done)
            f1 = score(labelled, done[0].phrases, TOP, language).f1
            points[name] = speed, f1
            row = (file.name, name, f"{speed:.1f}", f"{f1:.1f}", f"{done[0].megabytes:.0f}")
            print("|", " | ".join(row), "|", flush=True)
        if plot and file == files[0]:
            draw(points, file.name.partition(".")[0], plot)


def draw(points: dict[str, tuple[float, float]], collection: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.5, 4), layout="constrained")
    axes = figure.subplots()
    for name, point in points.items():
        colour = "#c2410c" if name.startswith("indexer") else "#475569"
        axes.scatter(*point, s=70, color=colour)
        axes.annotate(name, point, (0, 9), textcoords="offset points", ha="center", color=colour)
    axes.set(
        xscale="log", xlabel="Documents per second on one core", ylabel=f"F1@10 on {collection}"
    )
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(0.14)
    axes.set_ylim(bottom=0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.2)
    figure.savefig(path, dpi=130)


if __name__ == "__main__":
    typer.run(main)
