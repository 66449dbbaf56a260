"""What each part of the default method's graph adds to F1@10, as the table in docs/methods.md.

python -m benchmarks.ablation FILE...
"""

from pathlib import Path
from unittest.mock import patch

import numpy as np
import typer

from indexer import Extractor
from indexer.core.arrays import Floats, Ints, unit
from indexer.evaluation.keyphrases import evaluate
from indexer.extraction.candidates import Candidates
from indexer.extraction.default import ranking
from indexer.extraction.default.ranking import edge_weights
from indexer.extraction.graph import edge_meaning
from indexer.extraction.papers.subject import centre, passages
from indexer.reading.labels import read_labelled
from indexer.text.tagged import Texts


def sharpened(power: float) -> object:
    return lambda *arguments: edge_meaning(*arguments) ** power


def contextual(texts: Texts, candidates: Candidates, nodes: Ints, _: Floats, point: str) -> Floats:
    """Edges from the encoder's centred vectors, summed over each candidate and over each text."""
    encoder = CONTEXTUAL.stages.main.encoder
    shared = centre(encoder, CONTEXTUAL.stages.main.language)
    words = np.zeros((len(texts.codes) + 1, len(shared)))
    for number, start in enumerate(texts.starts):
        text = texts.only(number)
        for part in passages(text):
            (vectors,) = encoder.encode([text.words[part]])
            words[start + part.start + 1 : start + part.stop + 1] = vectors - shared
    sums: Floats = words.cumsum(0)
    phrases = np.zeros((len(candidates), sums.shape[1]))
    np.add.at(phrases, candidates.owners, sums[candidates.ends] - sums[candidates.starts])
    with patch.object(ranking, "phrase_vectors", lambda *_: unit(phrases)[nodes.ravel()]):
        return edge_weights(texts, candidates, nodes, sums[texts.ends] - sums[texts.starts], point)


CONTEXTUAL = Extractor(encoder="contextual", device="cpu")
VARIANTS = {
    "The prior alone": {"DAMPING": 0},
    "With co-occurrence": {"edge_meaning": sharpened(0)},
    "With midpoints, as shipped": {"edge_meaning": edge_meaning},
    "Their cosines squared": {"edge_meaning": sharpened(2)},
    "To the fourth power": {"edge_meaning": sharpened(4)},
    "To the eighth power": {"edge_meaning": sharpened(8)},
    "Midpoints of contextual vectors": {"edge_weights": contextual},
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
