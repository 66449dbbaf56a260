"""Fit the default method's prior on the tuning sets, and write extraction/default/prior.json.

    python -m indexer.training.prior FOLDER

The prior is a softmax over a document's candidates, fitted to the labelled ones by likelihood.
No test set is read.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import typer
from scipy.optimize import minimize

from indexer.core.arrays import Bools, Floats
from indexer.core.batching import batched
from indexer.core.options import EncoderName, Options
from indexer.extraction.default import prior, ranking
from indexer.extraction.default.meaning import static_meaning
from indexer.extraction.stages import Stages
from indexer.reading.labels import read_labelled
from indexer.text.stems import stemmed


class Source(NamedTuple):
    name: str
    share: float


ENCODERS: tuple[EncoderName, ...] = ("static", "contextual")
ENGLISH = (
    Source("inspec-train", 0.67),
    Source("inspec-dev", 0.33),
    Source("semeval2010-train", 0.6),
    Source("kdd", 0.3),
    Source("kpcrowd", 0.6),
)
# Of the sets in other languages, only the first half is read.
FAMILIES: dict[str, tuple[Source, ...]] = {
    "linked": (Source("fr-wikinews", 1), Source("pt-bn", 0.3), Source("es-cacic-wicc", 2)),
    "closed": (Source("nl-acter", 1),),
    "unspaced": (Source("zh-csl", 1),),
}
# The Dutch labels are all of a text's terms and none of its names. They show what a term looks
# like, and nothing about which terms matter.
ONLY_FITTED = {
    "closed": (
        *("one word", "letters", "rarity of a single word"),
        *("plainest word", "plainness of the head"),
    )
}
# Crowd workers marked single words such as "told" and "next", so only their phrases are used.
PHRASES_ONLY = {"kpcrowd"}
SHRINKAGE = 2e-3
# Few sets have long texts, so a signal's two weights are held together unless the data insist.
# Both values were chosen by the likelihood of kdd and of kpcrowd, each left out of the fit.
LENGTH_SHRINKAGE = 1e-2
FAMILY_SHRINKAGE = 3
"""A family's sets are small, so its shifts are held this many times as hard."""


class Example(NamedTuple):
    signals: Floats
    """Shaped (candidate, feature): the signals, then the same times the text's longness."""
    wanted: Floats
    """Each candidate's target weight. The labelled ones share the document's weight."""


def examples(
    folder: Path, sources: Sequence[Source], encoder: EncoderName = "static"
) -> tuple[list[str], list[Example]]:
    found = []
    for name, share in sources:
        labelled = read_labelled(folder / f"{name}.jsonl.gz")
        language: Any = name[:2] if name[2] == "-" else "en"
        labelled = labelled if language == "en" else labelled[: len(labelled) // 2]
        stages = Stages(Options(encoder=encoder, language=language), "cpu")
        for part in batched(labelled, max_count=50):
            batch = stages.analyse([each.document for each in part])
            texts, candidates = batch.texts, batch.candidates
            assert batch.static
            signals, _ = ranking.first_signals(batch)
            signals |= static_meaning(texts, candidates, batch.static, batch.language).signals
            table = np.array(list(signals.values()), np.float64).T
            phrases = [
                "".join(texts.written[a:b]).strip() for a, b in zip(*candidates.spans, strict=True)
            ]
            for number, each in enumerate(part):
                own = np.flatnonzero(candidates.documents == number).tolist()
                used = [n for n in own if name not in PHRASES_ONLY or " " in phrases[n]]
                gold = set(map(stemmed, each.keyphrases))
                wanted = np.array([stemmed(phrases[n]) in gold for n in used])
                if wanted.any():
                    rows = table[used] - table[used].mean(0)
                    rows = np.hstack(
                        [rows, rows * prior.longness(texts.ends - texts.starts)[number]]
                    )
                    found.append(Example(rows, wanted / wanted.sum() * share / len(labelled)))
    return list(signals), found


def fit(found: list[Example], base: Floats, is_free: Bools) -> Floats:
    """Return what to add to the weights of the free signals.

    Like `base`, it has a weight for a short text and one for a long one, shaped (signal, 2).
    """
    table = np.vstack([example.signals for example in found])
    offsets = table @ np.concatenate([base[:, 0], base[:, 1] - base[:, 0]])
    table = table[:, np.tile(is_free, 2)]
    wanted = np.concatenate([example.wanted for example in found])
    wanted /= wanted.sum()
    sizes = np.array([len(example.wanted) for example in found])
    starts = sizes.cumsum() - sizes
    shares = np.add.reduceat(wanted, starts)
    count = table.shape[1] // 2
    least_scale, strength = (0.25, FAMILY_SHRINKAGE) if base.any() else (0.05, 1)
    scales = np.tile(np.maximum(table[:, :count].std(0), least_scale), 2)
    table /= scales
    shrinkage = np.repeat([SHRINKAGE, LENGTH_SHRINKAGE], count) * strength

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores = offsets + table @ weights
        odds = np.exp(scores)
        totals = np.add.reduceat(odds, starts)
        value = shares @ np.log(totals) - wanted @ scores + shrinkage @ weights**2
        slope = (odds * np.repeat(shares / totals, sizes) - wanted) @ table
        return value, slope + 2 * shrinkage * weights

    best = minimize(loss, np.zeros(2 * count), jac=True, method="L-BFGS-B").x / scales
    return np.stack([best[:count], best[:count] + best[count:]], axis=1)


def main(folder: Path, encoder: list[str] | None = None) -> None:
    target = Path(prior.__file__).with_suffix(".json")
    fitted = json.loads(target.read_text()) if target.exists() else {}
    for each in [each for each in ENCODERS if each in (encoder or ENCODERS)]:
        names, found = examples(folder, ENGLISH, each)
        weights = fit(found, np.zeros((len(names), 2)), np.ones(len(names), np.bool_))
        fitted[each] = dict(zip(names, weights.round(2).tolist(), strict=True))
    for family, sources in FAMILIES.items():
        names, found = examples(folder, sources)
        free = [name for name in names if name in ONLY_FITTED.get(family, names)]
        base = np.array([fitted["static"][name] for name in names])
        shifts = fit(found, base, np.isin(names, free)).round(2).tolist()
        fitted[family] = dict(zip(free, shifts, strict=True))
    text = re.sub(r"\[\s+(\S+)\s+(\S+)\s+\]", r"[\1 \2]", json.dumps(fitted, indent=2))
    target.write_text(text + "\n")


if __name__ == "__main__":
    typer.run(main)
