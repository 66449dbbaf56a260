"""The fast forms, against each paper's equations written out naively."""

import itertools
import math

import networkx
import numpy as np
import pytest

from indexer import Document
from indexer.core.options import Options
from indexer.extraction import graph, sif
from indexer.extraction.candidates import Spans
from indexer.extraction.papers.subject import subjects
from indexer.extraction.papers.topics import topics
from indexer.extraction.stages import Stages

SEEDS = range(5)


def cosine(a, b):
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


def shares(scores):
    return scores / scores.sum()


def networkx_rank(weights, **options):
    ranks = networkx.pagerank(networkx.DiGraph(weights), tol=1e-13, max_iter=2000, **options)
    return np.array([ranks[node] for node in range(len(weights))])


class Case:
    """A ranked document, with its parts in the papers' terms."""

    def __init__(self, document, **options):
        self.stages = Stages(Options(**options), "cpu")
        self.batch = batch = self.stages.analyse([document])
        self.text, self.candidates = batch.texts, batch.candidates
        self.scores = self.stages.main.method.rank(batch).scores
        self.nodes = range(len(self.candidates))
        self.spans = [[] for _ in self.nodes]
        found = self.candidates
        for owner, start, end in zip(found.owners, found.starts, found.ends, strict=True):
            self.spans[owner].append((start, end))

    def vectors(self):
        """SIF means of Embed Anchors: the candidates', and the document's."""
        text = self.text
        each = np.vstack(list(next(subjects(self.batch)).encoded))
        keys = text.keys[: len(each)]
        weights = [sif.SMOOTHING / (sif.SMOOTHING + 10**-r) for r in text.traits["rarity"]]
        anchors = {key: each[np.array(keys) == key].mean(0) for key in keys}
        phrases = [
            np.mean([weights[i] * anchors[text.keys[i]] for i in range(*spans[0])], axis=0)
            for spans in self.spans
        ]
        words = [i for i, tag in enumerate(text.tags) if tag not in ",(."]
        return phrases, np.mean([weights[i] * each[i] for i in words], axis=0)

    def multipartite(self, meaning):
        topic = topics(self.text, self.candidates, self.stages.main.language)
        weights = np.zeros((len(self.nodes), len(self.nodes)))
        for i, j in itertools.permutations(self.nodes, 2):
            if topic[i] != topic[j]:
                pairs = map(sorted, itertools.product(self.spans[i], self.spans[j]))
                weights[i, j] = meaning(i, j) * sum(1 / (b[0] - (a[1] - 1)) for a, b in pairs)
        boosted = weights.copy()
        for name in set(topic):
            first, *others = (i for i in self.nodes if topic[i] == name)
            for j in self.nodes:
                boost = 1.1 * math.exp(1 / (self.spans[first][0][0] + 1))
                boosted[j, first] += boost * sum(weights[k, j] for k in others)
        return networkx_rank(boosted)


@pytest.fixture(params=[0, 40])
def document(request, articles):
    """Long enough for several passages."""
    return Document(" ".join(each.text for each in articles[request.param :][:4]))


@pytest.mark.parametrize("seed", SEEDS)
def test_pagerank_agrees_with_networkx(seed):
    random = np.random.default_rng(seed)
    weights = random.random((12, 12)) * (random.random((12, 12)) < 0.3)
    weights[3] = 0
    restart = random.random(12)
    expected = networkx_rank(weights, alpha=0.3, personalization=dict(enumerate(restart)))
    assert shares(graph.pagerank(weights, damping=0.3, restart=restart)) == pytest.approx(expected)
    assert shares(graph.pagerank(weights)) == pytest.approx(networkx_rank(weights))
    stack = graph.pagerank(
        np.stack([weights.T, weights]), damping=0.3, restart=np.stack([restart] * 2), steps=12
    )
    assert shares(stack[1]) == pytest.approx(expected, rel=1e-4)


def test_proximity_stays_inside_each_graph():
    spans = Spans(np.array([0, 1, 4, 8, 9]), np.array([2, 2, 5, 9, 10]))
    first, second = graph.proximity(
        spans, np.array([0, 0, 0, 1, 1]), np.array([0, 1, 2, 0, 2]), shape=(2, 3), neighbours=9
    )
    assert first == pytest.approx(np.array([[0, 0, 1], [0, 0, 1], [1, 1, 0]]) / 3)
    assert second.tolist() == [[0, 0, 1], [0, 0, 0], [1, 0, 0]]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("point", ["midpoint", "nearer", "bisector"])
def test_edge_meaning_agrees_with_building_the_point(point, seed):
    random = np.random.default_rng(seed)
    vectors, document = random.normal(0.3, 1, (8, 6)), random.normal(0.3, 1, 6)
    fast = graph.edge_meaning(vectors, document, point)
    for (i, a), (j, b) in itertools.permutations(enumerate(vectors), 2):
        to_a, to_b = np.linalg.norm(document - a), np.linalg.norm(document - b)
        built = {
            "midpoint": (a + b) / 2,
            "nearer": max((a, b), key=lambda end: cosine(end, document)),
            "bisector": a + (b - a) * to_a / (to_a + to_b),
        }[point]
        assert fast[i, j] == pytest.approx(max(cosine(built, document), 0))


def test_topics_join_phrases_that_share_stems():
    text = (
        "We saw solar panels, a solar panel array, the wind turbine and some wind turbine blades."
    )
    case = Case(Document(text), method="multipartite")
    a, b, c, d = topics(case.text, case.candidates, case.stages.main.language)
    assert a == b != c == d


def test_multipartite(document):
    case = Case(document, method="multipartite")
    assert shares(case.scores) == pytest.approx(case.multipartite(lambda i, j: 1), rel=1e-4)


@pytest.mark.parametrize("encoder", ["static", "contextual"])
def test_midpoint(document, encoder):
    case = Case(document, method="midpoint", encoder=encoder)
    v, d = case.vectors()
    expected = case.multipartite(lambda i, j: max(cosine((v[i] + v[j]) / 2, d), 0))
    assert shares(case.scores) == pytest.approx(expected, rel=1e-3)


def test_sifrank_and_its_position_bias(document):
    plain, plus = Case(document, method="sifrank"), Case(document, method="sifrank-plus")
    v, d = plain.vectors()
    cosines = np.array([cosine(each, d) for each in v])
    assert plain.scores == pytest.approx(cosines, abs=1e-5)
    places = [list(plus.candidates.owners).index(i) + 1 for i in plus.nodes]
    bias = np.array([math.exp(1 / (place + 3.4)) for place in places])
    assert plus.scores == pytest.approx(cosines * bias / bias.sum(), abs=1e-6)


def test_textrank(document):
    case = Case(document, method="textrank")
    phrases = [case.text.keys[slice(*spans[0])] for spans in case.spans]
    words = networkx.Graph()
    words.add_nodes_from(itertools.chain(*phrases))
    for (a, tag_a), (b, tag_b) in itertools.pairwise(
        zip(case.text.keys, case.text.tags, strict=True)
    ):
        if a != b and a in words and b in words and {tag_a, tag_b} <= set("NPJW"):
            words.add_edge(a, b)
    ranks = networkx.pagerank(words, tol=1e-13, max_iter=2000)
    expected = np.array([sum(map(ranks.get, phrase)) for phrase in phrases])
    assert shares(case.scores) == pytest.approx(shares(expected))


def test_key2vec_is_a_fixed_point_of_its_equation(document):
    case = Case(document, method="key2vec")
    v, _ = case.vectors()
    found = case.candidates
    opening = case.text.tags.index(".") + 1
    theme = sum(
        v[i] for i, start in zip(found.owners, found.starts, strict=True) if start < opening
    )
    cosines = np.array([cosine(each, theme) for each in v])
    w = (cosines - cosines.min()) / np.ptp(cosines)

    places = [0]
    for end, start in zip(found.ends, found.starts[1:], strict=False):
        places.append(places[-1] + max(start - end, 0) + 1)
    together = np.zeros((len(v), len(v)))
    for (i, p), (j, q) in itertools.permutations(zip(found.owners, places, strict=True), 2):
        together[i, j] += i != j and abs(p - q) < 5
    joint = together / together.sum()
    sr = np.zeros_like(joint)
    for i, j in np.argwhere(joint):
        pmi = math.log(joint[i, j] / joint[i].sum() / joint[j].sum())
        sr[i, j] = max(pmi, 0) / (1 - min(cosine(v[i], v[j]), 0.95))

    inflow = [
        sum(sr[i, j] * case.scores[j] / np.count_nonzero(sr[j]) for j in case.nodes if sr[i, j])
        for i in case.nodes
    ]
    after = 0.15 * w + 0.85 * np.array(inflow)
    assert after / after.sum() == pytest.approx(case.scores, abs=1e-4)


def test_key2vec_trims_chunks_and_drops_numeric_entities():
    text = (
        "Last Tuesday the new solar farm in Kenya raised $5 million, or 20 percent of its budget."
    )
    case = Case(Document(text), method="key2vec")
    assert case.candidates.keys(case.text) == [
        "solar farm",
        "kenya",
        "budget",
    ]
