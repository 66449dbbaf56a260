"""Scoring runs with trec_eval, and testing gains for significance."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import pytrec_eval
from scipy import stats

from indexer.core.errors import IndexerError
from indexer.evaluation.retrieval_data import Judgments

Run = dict[str, dict[str, float]]
"""Scores by query and then by document, best first."""

METRICS = {"nDCG@10": "ndcg_cut_10", "MAP": "map", "Recall@100": "recall_100"}


@dataclass(frozen=True)
class MetricScore:
    value: float
    gain: float | None = None
    """Relative to the baseline."""
    p: float | None = None
    """The p-value of a two-sided paired t-test against the baseline, over the queries."""


def by_query(run: Run, judgments: Judgments, metric: str) -> list[float]:
    """Score each query. One without hits scores 0, where trec_eval would leave it out."""
    measure = METRICS[metric]
    scored = pytrec_eval.RelevanceEvaluator(judgments, {measure}).evaluate(
        {query: found for query, found in run.items() if found}
    )
    return [scored[query][measure] if query in scored else 0.0 for query in judgments]


def compare(runs: Mapping[str, Run], judgments: Judgments) -> dict[str, dict[str, MetricScore]]:
    """Every metric of every run, against the first run."""
    table: dict[str, dict[str, MetricScore]] = {name: {} for name in runs}
    first, *others = runs
    for metric in METRICS:
        baseline = by_query(runs[first], judgments, metric)
        table[first][metric] = MetricScore(fmean(baseline))
        for name in others:
            table[name][metric] = _against(by_query(runs[name], judgments, metric), baseline)
    return table


def _against(values: Sequence[float], baseline: Sequence[float]) -> MetricScore:
    gain = fmean(values) / fmean(baseline) - 1 if any(baseline) else None
    # The test is undefined when every query changes by the same amount.
    varies = (
        len({round(ours - theirs, 9) for ours, theirs in zip(values, baseline, strict=True)}) > 1
    )
    return MetricScore(
        fmean(values), gain, float(stats.ttest_rel(values, baseline).pvalue) if varies else None
    )


def write_runs(runs: Mapping[str, Run], folder: Path) -> None:
    """Write each run to its own file, in TREC's format."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, run in runs.items():
            with (folder / f"{name}.run").open("w", encoding="utf-8") as file:
                for query, found in run.items():
                    for rank, (document, score) in enumerate(found.items(), 1):
                        print(_column(query), "Q0", _column(document), rank, score, name, file=file)
    except OSError as error:
        raise IndexerError(f"Cannot write to {folder} ({error.strerror}): check --runs.") from error


def _column(id: str) -> str:
    return "%20".join(id.split())
