"""Every part of extraction, small and large: methods, text lengths, readers and start-up.

    python -m benchmarks.width ABSTRACTS PAPERS [--part methods|lengths|readers|start]...

Both files are JSON Lines with "title" and "text". All of it runs on one core.
"""

import csv
import gzip
import itertools
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, get_args

import typer

from indexer import Document, Extractor
from indexer.core.options import MethodName
from indexer.reading import documents, read

LENGTHS = (20, 50, 500, 5_000, 50_000, 500_000)
RECORDS = 100_000


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def methods(abstracts: list[Document], papers: list[Document]) -> None:
    print("| Method | Encoder | Abstracts per second | Papers per second |\n|---|---|--:|--:|")
    for encoder, method in itertools.product(("static", "contextual"), get_args(MethodName)):
        extractor = Extractor(method=method, encoder=encoder, device="cpu").load()
        if encoder == "static" or extractor.stages.main.encoder:
            share = 1 if encoder == "static" and method != "key2vec" else 10
            samples = (abstracts[: 500 // share], papers[: 20 // share])
            rates = (
                len(s) / seconds(lambda s=s, e=extractor: list(e.extract_many(s))) for s in samples
            )
            print(f"| {method} | {encoder} |", *(f"{rate:.1f} |" for rate in rates), flush=True)


def lengths(_: list[Document], papers: list[Document]) -> None:
    words = " ".join(paper.text for paper in papers).split(" ")
    texts = [" ".join(itertools.islice(itertools.cycle(words), count)) for count in LENGTHS]
    print("| Milliseconds, by words |", *(f"{count:,} |" for count in LENGTHS))
    print("|---|" + "--:|" * len(LENGTHS))
    for method in ("default", "midpoint", "multipartite", "sifrank", "textrank"):
        times = []
        for text in texts:  # A new extractor each time, so that no word is known.
            fresh = [Extractor(method=method).load() for _ in range(1 if len(text) > 1e6 else 5)]
            times.append(seconds(lambda t=text, f=fresh: f.pop().extract(t), len(fresh)))
        print(f"| {method} |", *(f"{1000 * each:,.1f} |" for each in times), flush=True)


def readers(abstracts: list[Document], _: list[Document]) -> None:
    rows = [each._asdict() for each in itertools.islice(itertools.cycle(abstracts), RECORDS)]
    with tempfile.TemporaryDirectory() as scratch:
        folder, lines = Path(scratch), "\n".join(map(json.dumps, rows))
        (folder / "a.jsonl").write_text(lines)
        (folder / "a.jsonl.gz").write_bytes(gzip.compress(lines.encode(), 1))
        (folder / "a.json").write_text(json.dumps(rows))
        with (folder / "a.csv").open("w", newline="", encoding="utf-8") as table:
            csv.writer(table).writerows([Document._fields, *map(dict.values, rows)])
        for suffix, layout in (
            ("txt", "{1}\n\n{0}"),
            ("md", "# {1}\n{0}"),
            ("html", "<h1>{1}</h1>{0}"),
        ):
            (folder / suffix).mkdir()
            for number, row in enumerate(rows[: RECORDS // 20]):
                (folder / suffix / f"{number}.{suffix}").write_text(layout.format(*row.values()))
        print("| Input | Records per second |\n|---|--:|")
        for path in sorted(folder.iterdir()):
            started = time.perf_counter()
            count = sum(1 for _ in documents(read([path])))
            print(f"| {path.name} | {count / (time.perf_counter() - started):,.0f} |")


def start(abstracts: list[Document], _: list[Document]) -> None:
    with tempfile.NamedTemporaryFile("w", suffix=".txt", encoding="utf-8") as file:
        print(abstracts[0].text, file=file, flush=True)
        for arguments in (["--help"], ["extract", file.name]):
            command = [sys.executable, "-m", "indexer", *arguments]
            taken = seconds(lambda command=command: subprocess.check_output(command), 7)
            print(f"indexer {arguments[0]}: {taken:.2f} s")


PARTS = {part.__name__: part for part in (methods, lengths, readers, start)}


def main(
    abstracts: Path, papers: Path, part: Annotated[list[str] | None, typer.Option()] = None
) -> None:
    texts = [[document for _, document in documents(read([path]))] for path in (abstracts, papers)]
    for name in part or PARTS:
        PARTS[name](*texts)
        print()


if __name__ == "__main__":
    typer.run(main)
