"""Keyphrase results as a table, JSON or a plot."""

import json
from collections.abc import Sequence
from pathlib import Path

from rich.box import SIMPLE_HEAD
from rich.table import Column, Table
from rich.text import Text

from indexer.core.printing import escaped
from indexer.evaluation.keyphrases import CUTOFFS, Result


def tables(results: Sequence[Result]) -> list[Table]:
    made: dict[str, Table] = {}
    for result in results:
        if result.file not in made:
            headers = ("at", "P", "R", "F1", "95% interval", "docs/s")
            columns = (Column(header, justify="right") for header in headers)
            title = Text(f"{escaped(result.file)}: {result.documents:,} documents")
            made[result.file] = Table("method", *columns, title=title, box=SIMPLE_HEAD)
        method, speed = result.method, f"{result.documents_per_second:,.1f}"
        for cutoff, score in result.scores.items():
            values = (f"{value:.2f}" for value in (score.precision, score.recall, score.f1))
            interval = f"{score.low:.1f} to {score.high:.1f}"
            made[result.file].add_row(method, str(cutoff), *values, interval, speed)
            method = speed = ""
    return list(made.values())


def as_json(result: Result) -> str:
    fields = result._asdict()
    for cutoff, score in fields.pop("scores").items():
        fields[f"precision@{cutoff}"] = score.precision
        fields[f"recall@{cutoff}"] = score.recall
        fields[f"f1@{cutoff}"] = score.f1
        fields[f"f1@{cutoff}_interval"] = [score.low, score.high]
    return json.dumps(fields)


def plot(results: Sequence[Result], path: Path) -> None:
    """Plot F1 against the cutoff, with one panel per file and one line per method."""
    from matplotlib.figure import Figure

    files = list(dict.fromkeys(result.file for result in results))
    figure = Figure(figsize=(1.5 + 3.6 * len(files), 3.8), layout="constrained")
    panels = dict(zip(files, figure.subplots(1, len(files), squeeze=False)[0], strict=True))
    for result in results:
        scores = result.scores.values()
        panel = panels[result.file]
        panel.plot(CUTOFFS, [score.f1 for score in scores], marker="o", label=result.method)
        panel.fill_between(CUTOFFS, [s.low for s in scores], [s.high for s in scores], alpha=0.12)
        panel.set(xticks=CUTOFFS, xlabel="Phrases per document", ylabel="F1, with 95% interval")
        panel.set_title(Path(result.file).name, parse_math=False)
    figure.legend(*panel.get_legend_handles_labels(), loc="outside right upper", frameon=False)
    figure.savefig(path, dpi=150)
