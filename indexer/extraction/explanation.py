"""Why each phrase ranks where it does."""

from pathlib import Path
from typing import NamedTuple

import networkx
import numpy as np

from indexer.core.documents import Document, Keyphrase
from indexer.extraction import selection
from indexer.extraction.stages import Stages

DRAWN_NODES = 25
DRAWN_EDGES = 60


class ExplainedPhrase(NamedTuple):
    keyphrase: Keyphrase
    occurrences: int
    signals: dict[str, float]


class Explanation(NamedTuple):
    reasons: list[ExplainedPhrase]
    graph: "networkx.DiGraph[str]"
    """Every ranked candidate, by key. It has no edges if the method has no graph of phrases."""


def explain(stages: Stages, document: Document) -> Explanation:
    subject = next(stages.subjects(stages.analyse([document])))
    text, ranking = subject.text, stages.rank(subject)
    chosen = stages.choose(text, ranking)
    reasons = [
        ExplainedPhrase(
            keyphrase,
            int(ranking.candidates.counts[number]),
            {name: round(float(values[number]), 4) for name, values in ranking.signals.items()},
        )
        for number, keyphrase in zip(
            chosen, selection.keyphrases(text, ranking, chosen), strict=True
        )
    ]
    graph: networkx.DiGraph[str] = networkx.DiGraph()
    order = ranking.best_first()
    for number, found in zip(order, selection.keyphrases(text, ranking, order), strict=True):
        graph.add_node(found.key, label=found.phrase, score=found.score, chosen=number in chosen)
    if ranking.graph is not None:
        keys = ranking.candidates.keys
        for source, target in np.argwhere(ranking.graph > 0).tolist():
            graph.add_edge(keys[source], keys[target], weight=float(ranking.graph[source, target]))
    return Explanation(reasons, graph)


def draw(graph: "networkx.DiGraph[str]", path: Path) -> None:
    """Draw the best candidates and the heaviest edges between them."""
    from matplotlib.figure import Figure

    nodes = {key: graph.nodes[key] for key in list(graph)[:DRAWN_NODES]}
    edges = [(a, b, graph[a][b]["weight"]) for a in nodes for b in graph[a] if b in nodes]
    edges.sort(key=lambda edge: -edge[2])
    shown: networkx.Graph[str] = networkx.Graph(edge[:2] for edge in edges[:DRAWN_EDGES])
    shown.add_nodes_from(nodes)
    places = networkx.spring_layout(shown, k=1.3, iterations=300, seed=0)
    figure = Figure(figsize=(11, 8), layout="constrained")
    axes = figure.subplots()
    axes.set_axis_off()
    axes.margins(0.1)
    for source, target, weight in edges[:DRAWN_EDGES]:
        line = np.transpose([places[source], places[target]])
        axes.plot(*line, color="#9aa7b8", linewidth=0.4 + 4 * weight / edges[0][2], zorder=1)
    for key, node in nodes.items():
        colour = "#ffd27f" if node["chosen"] else "#e8ecf1"
        x, y = places[key]
        axes.scatter(x, y, s=80 + 900 * node["score"], color=colour, zorder=2)
        size = 8 + 5 * node["score"]
        axes.annotate(node["label"], (x, y), ha="center", size=size, parse_math=False)
    figure.savefig(path, dpi=130)
