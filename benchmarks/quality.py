"""F1 at 5, 10 and 15 for every method on every file, as the table in docs/methods.md.

python -m benchmarks.quality FILE... [--language auto] [--encoder static]
"""

from pathlib import Path
from typing import Annotated, get_args

import typer

from indexer import Extractor
from indexer.core.options import EncoderName, LanguageChoice, MethodName
from indexer.evaluation.keyphrases import CUTOFFS, evaluate
from indexer.reading.labels import read_labelled


def main(
    files: list[Path],
    method: Annotated[list[str] | None, typer.Option()] = None,
    language: LanguageChoice = "auto",
    encoder: EncoderName = "static",
) -> None:
    sets = {file.name.partition(".")[0]: read_labelled(file) for file in files}
    print("| Method |", *(f"{name} |" for name in sets))
    print("|---" * (1 + len(sets)) + "|")
    for each in method or get_args(MethodName):
        options = {"method": each, "language": language, "encoder": encoder, "top": max(CUTOFFS)}
        with Extractor(**options, jobs=None) as extractor:
            results = [evaluate(extractor, name, labelled) for name, labelled in sets.items()]
        cells = (" / ".join(f"{s.f1:.1f}" for s in result.scores.values()) for result in results)
        print(f"| `{each}` |", *(f"{cell} |" for cell in cells), flush=True)


if __name__ == "__main__":
    typer.run(main)
