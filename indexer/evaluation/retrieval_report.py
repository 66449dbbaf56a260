"""The search evaluation's results as plain tables."""

from collections.abc import Mapping

from indexer.evaluation.retrieval_metrics import METRICS, MetricScore

COLUMN = 26


def scores_table(scores: Mapping[str, Mapping[str, MetricScore]]) -> str:
    rows = [["", *METRICS], *([name, *map(_cell, row.values())] for name, row in scores.items())]
    lines = (f"{name:10}" + "".join(cell.ljust(COLUMN) for cell in cells) for name, *cells in rows)
    return "\n".join(map(str.rstrip, lines))


def sweep_table(swept: Mapping[float, float], best: float) -> str:
    rows = (
        f"{boost:<10g}{value:.4f}{'  best' * (boost == best)}" for boost, value in swept.items()
    )
    return "\n".join([f"{'boost':10}nDCG@10", *rows])


def _cell(score: MetricScore) -> str:
    gain = "" if score.gain is None else f"{score.gain:+.1%}"
    p = "" if score.p is None else "p<0.001" if score.p < 0.001 else f"p={score.p:.3f}"
    return f"{score.value:.4f} {gain:>6} {p}"
