"""What each part of the default method's graph adds to F1@10, as the table in docs/methods.md.

python -m benchmarks.ablation FILE...
"""

from pathlib import Path
from unittest.mock import patch

import numpy as np
import typer

from indexer import Extractor
from indexer.core.arrays import Floats, unit
from indexer.evaluation.keyphrases import evaluate
from indexer.extraction.candidates import Candidates
from indexer.extraction.default import ranking
from indexer.extraction.default.meaning import Meaning, static_meaning
from indexer.extraction.graph import edge_meaning
from indexer.extraction.papers.subject import centre, passages
from indexer.reading.labels import read_labelled
from indexer.text.tagged import Texts


def sharpened(power: float) -> object:
    return lambda *arguments: edge_meaning(*arguments) ** power


def contextual(texts: Texts, candidates: Candidates, *others: object) -> Meaning:
    """Sum the encoder's centred vectors over each candidate's occurrences, and over each text."""
    stages = CONTEXTUAL.stages
    words = np.zeros((len(texts.codes) + 1, len(centre(stages.main.encoder, stages.main.language))))
    for number, start in enumerate(texts.starts):
        text = texts.only(number)
        for part in passages(text):
            (vectors,) = stages.main.encoder.encode([text.words[part]])
            words[start + part.start + 1 : start + part.stop + 1] = vectors - centre(
                stages.main.encoder, stages.main.language
            )
    sums: Floats = words.cumsum(0)
    phrases = np.zeros((len(candidates), sums.shape[1]))
    np.add.at(phrases, candidates.owners, sums[candidates.ends] - sums[candidates.starts])
    signals = static_meaning(texts, candidates, *others).signals
    return Meaning(unit(phrases), sums[texts.ends] - sums[texts.starts], signals)


CONTEXTUAL = Extractor(encoder="contextual", device="cpu")
VARIANTS = {
    "The prior alone": {"DAMPING": 0},
    "With co-occurrence": {"edge_meaning": sharpened(0)},
    "With midpoints, as shipped": {"edge_meaning": edge_meaning},
    "Their cosines squared": {"edge_meaning": sharpened(2)},
    "To the fourth power": {"edge_meaning": sharpened(4)},
    "To the eighth power": {"edge_meaning": sharpened(8)},
    "Midpoints of contextual vectors": {"static_meaning": contextual},
}


def main(files: list[Path], only: str = "") -> None:
    sets = {file.name.partition(".")[0]: read_labelled(file) for file in files}
    print("| |", *(f"{name} |" for name in sets), "Mean |")
    print("|---|" + "--:|" * (len(sets) + 1))
    extractor = Extractor()
    for variant, changes in VARIANTS.items():
        if only in variant:
            with patch.multiple(ranking, **changes):
                scores = [evaluate(extractor, *each).scores[10].f1 for each in sets.items()]
            print(
                f"| {variant} |", *(f"{f1:.2f} |" for f1 in (*scores, np.mean(scores))), flush=True
            )


if __name__ == "__main__":
    typer.run(main)
