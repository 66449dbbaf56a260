"""The data behind `indexer explain`: each phrase's signals, and the graph."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from indexer.core.documents import Document, Keyphrase
from indexer.core.errors import IndexerError
from indexer.extraction import labels
from indexer.extraction.stages import Stages, by_language, unsupported

if TYPE_CHECKING:
    import networkx

DRAWN_NODES = 25
DRAWN_EDGES = 60


class ExplainedPhrase(NamedTuple):
    keyphrase: Keyphrase
    occurrences: int
    signals: dict[str, float]


class Explanation(NamedTuple):
    phrases: list[ExplainedPhrase]
    nodes: dict[str, dict[str, Any]]
    """The label and score of every ranked candidate, by key and best first."""
    edges: list[tuple[str, str, float]]
    """Empty if the method has no graph of phrases."""

    def graph(self) -> networkx.DiGraph[str]:
        import networkx

        graph: networkx.DiGraph[str] = networkx.DiGraph()
        graph.add_nodes_from(self.nodes.items())
        graph.add_weighted_edges_from(self.edges)
        return graph


def explain(stages: Stages, document: Document) -> Explanation:
    [(code, prose)] = by_language([document], stages.options).items()
    if reason := unsupported(code):
        raise IndexerError(f"The document has no phrases: {reason}.")
    pipeline = stages.pipeline(code)
    batch = pipeline.analyse([prose[0]])
    texts, ranking = batch.texts, pipeline.method.rank(batch)
    chosen, order = pipeline.method.choose(texts, ranking, stages.options.top), ranking.best_first()
    found = dict(zip(order.tolist(), labels.keyphrases(texts, ranking, order)[0], strict=True))
    signals = ranking.signals()
    phrases = [
        ExplainedPhrase(
            found[number],
            int(ranking.candidates.counts[number]),
            {name: round(float(values[number]), 4) for name, values in signals.items()},
        )
        for number in chosen.tolist()
    ]
    nodes = {
        each.key: {"label": each.phrase, "score": each.score, "chosen": number in chosen}
        for number, each in found.items()
    }
    edges = [(found[a].key, found[b].key, float(weight)) for a, b, weight in ranking.edges()]
    return Explanation(phrases, nodes, edges)


def draw(graph: networkx.DiGraph[str], path: Path) -> None:
    """Draw the best candidates and the heaviest edges between them."""
    import networkx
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
