import json
import math
import random
import shutil
from importlib.resources import files

import pytest
from scipy import stats

from indexer import IndexerError
from indexer.evaluation import retrieval
from indexer.evaluation.retrieval_data import Dataset
from indexer.evaluation.retrieval_metrics import by_query, compare
from indexer.search import Searcher, SearchRequest
from tests.search.indices import fill

TOPICS = ["power grid", "machine learning", "coral reefs", "public health", "crop yields"]


@pytest.fixture
def folder(tmp_path):
    """Each topic's first word as the query; an article is relevant if it has the whole topic."""
    lines = (files("indexer.local") / "articles.jsonl").read_text().splitlines()
    articles = [json.loads(line) for line in lines]
    corpus = (
        {"_id": each["id"], "title": each["title"], "text": each["text"]} for each in articles
    )
    queries = [{"_id": n, "text": f"news about {t.split()[0]}"} for n, t in enumerate(TOPICS)]
    queries += [{"_id": "nothing", "text": "xylophone"}, {"_id": "unjudged", "text": "water"}]
    judged = [
        f"{n}\t{each['id']}\t{each['text'].count(topic)}"
        for n, topic in enumerate(TOPICS)
        for each in articles
    ]
    (tmp_path / "corpus.jsonl").write_text("\n".join(map(json.dumps, corpus)))
    (tmp_path / "queries.jsonl").write_text("\n".join(map(json.dumps, queries)))
    (tmp_path / "qrels").mkdir()
    rows = ["query-id\tcorpus-id\tscore", *judged, f"nothing\t{articles[0]['id']}\t1", ""]
    (tmp_path / "qrels" / "test.tsv").write_text("\r\n".join(rows))
    return tmp_path


def naive_ndcg(found, grades):
    def gain(values):
        return sum(value / math.log2(rank + 2) for rank, value in enumerate(values[:10]))

    ranked = sorted(found, key=lambda id: (found[id], id), reverse=True)
    return gain([grades.get(id, 0) for id in ranked]) / gain(sorted(grades.values(), reverse=True))


@pytest.mark.slow
def test_the_command_scores_its_runs_and_saves_the_best_boost(cli, client, index, folder):
    before = fill(client, index, {"1": ("x", [])}, top=5).collection.settings
    runs = folder / "out" / "runs"
    done = cli("evaluate", "search", folder, "--runs", runs, "--save", index, "--json", "--jobs", 1)
    report = json.loads(done.stdout)
    assert report["queries"] == 6

    judgments = Dataset.load(folder).judgments
    for name in ("baseline", "boosted", "default"):
        run = {query: {} for query in judgments}
        for line in (runs / f"{name}.run").read_text().splitlines():
            query, _, document, rank, score, tag = line.split()
            run[query][document] = float(score)
            assert (int(rank), tag) == (len(run[query]), name)
        expected = sum(naive_ndcg(run[query], judgments[query]) for query in run) / 6
        assert report["systems"][name]["nDCG@10"]["value"] == pytest.approx(expected)
        assert 0 < expected < 1

    after = Searcher(client, index)
    swept = {float(boost): value for boost, value in report["sweep"].items()}
    assert swept[after.collection.settings.search["boost"]] == max(swept.values())
    assert after.ranking.boost == after.collection.settings.search["boost"]
    assert after.collection.settings.digest == before.digest


def test_runs_are_what_search_gives_and_the_scratch_index_goes(client, folder):
    dataset = Dataset.load(folder)
    with (
        pytest.raises(KeyboardInterrupt),
        retrieval.scratch_index(client, dataset.records(), {}) as searcher,
    ):
        run = retrieval.runs(searcher, dataset)["default"]["0"]
        hits = searcher.search(SearchRequest(query=dataset.queries["0"])).hits
        assert [(hit.id, hit.score) for hit in hits] == list(run.items())[:10]
        raise KeyboardInterrupt
    assert not client.indices.exists(index=searcher.collection.name)


@pytest.mark.parametrize("seed", range(5))
def test_gains_and_significance_are_paired_by_query(seed):
    rng = random.Random(seed)
    judgments = {
        str(q): {str(d): rng.randint(1, 3) for d in rng.sample(range(30), 5)} for q in range(12)
    }

    def run():
        return {q: {str(d): rng.randint(1, 99) / 4 for d in range(30)} for q in judgments} | {
            "3": {}
        }

    runs = {"first": run(), "second": run()}
    first, second = ([naive_ndcg(r[q], judgments[q]) for q in judgments] for r in runs.values())
    assert by_query(runs["second"], judgments, "nDCG@10") == pytest.approx(second)
    scores = compare({**runs, "same": runs["first"]}, judgments)
    assert scores["second"]["nDCG@10"].gain == pytest.approx(sum(second) / sum(first) - 1)
    assert scores["second"]["nDCG@10"].p == pytest.approx(stats.ttest_rel(first, second).pvalue)
    assert (scores["same"]["MAP"].gain, scores["same"]["MAP"].p) == (0, None)


@pytest.mark.parametrize(
    ("judged", "message"),
    [
        (None, "has no qrels.tsv or qrels/test.tsv"),
        ("0\ta\t1\n0 b 1\n", r"qrels.tsv:2: Expected"),
        ("0\ta\t0\n", "no relevant document"),
        ("77\ta\t1\n", "judges query '77'"),
    ],
)
def test_faults_in_the_judgments_are_named(folder, judged, message):
    shutil.rmtree(folder / "qrels")
    if judged:
        (folder / "qrels.tsv").write_text(judged)
    with pytest.raises(IndexerError, match=message):
        Dataset.load(folder)
