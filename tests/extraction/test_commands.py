import json
import subprocess
import sys

import fasttext
import networkx
import pytest

from indexer import Document
from indexer.evaluation.keyphrases import score
from indexer.reading.labels import Labelled
from indexer.reading.phrase_lists import read_groups
from tests.processes import run_cli
from tests.shared_data import SHARED, needs_data

pytestmark = pytest.mark.slow

TEXT = "Heat pumps warm the house. A heat pump needs a clean filter and a quiet fan."


def test_scores_are_micro_averages_over_stems():
    labelled = [
        Labelled(Document(""), ["heat pumps", "Heat pump", "absent phrase"]),
        Labelled(Document(""), ["filter"]),
    ]
    found = score(labelled, [["Heat Pump", "heat pumps", "fan", "cut off"], ["filters"]], 2)
    assert found[:3] == (66.67, 66.67, 66.67)
    assert (found.low, found.high) == (50, 100)


@needs_data
def test_evaluate_agrees_with_the_reference_scorer(tmp_path):
    gold, predictions = SHARED / "data/keyphrases/inspec-dev.jsonl.gz", tmp_path / "found.jsonl"
    predictions.write_text(run_cli("extract", gold, "--top", 15, "--json").stdout)
    command = [sys.executable, "-B", SHARED / "score.py", "f1", gold, predictions]
    expected = json.loads(subprocess.check_output(command))
    ours = json.loads(run_cli("evaluate", "keyphrases", gold, "--json").stdout)
    assert {name: ours[name] for name in expected} == expected
    assert ours["f1@10"] > 41


def test_evaluate_takes_a_table_and_draws(tmp_path):
    pytest.importorskip("matplotlib")
    gold, picture = tmp_path / "gold.csv", tmp_path / "f1.png"
    gold.write_text(f"Text,Keyphrases\n{TEXT},heat pump; boiler\n")
    methods = ("--method", "default,textrank", "--method", "midpoint")
    table = run_cli("evaluate", "keyphrases", gold, *methods, "--plot", picture).stdout
    assert all(part in table for part in ("default", "textrank", "midpoint", "50.00"))
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_evaluate_refuses_a_file_without_labels(tmp_path):
    (file := tmp_path / "plain.txt").write_text(TEXT)
    assert "has no labels" in run_cli("evaluate", "keyphrases", file, check=False).stderr


def test_explain_gives_signals_a_graph_and_a_picture(tmp_path, extractor):
    pytest.importorskip("matplotlib")
    graphml, picture = tmp_path / "graph.graphml", tmp_path / "graph.svg"
    result = run_cli("explain", "-", "--json", "--graphml", graphml, "--plot", picture, input=TEXT)
    rows = json.loads(result.stdout)["keyphrases"]
    assert [(r["phrase"], r["key"], r["score"]) for r in rows] == extractor.extract(TEXT)
    assert rows[0]["occurrences"] == 2
    assert rows[0]["signals"]["occurrences"] > 0
    graph = networkx.read_graphml(graphml)
    assert graph.nodes["heat pump"]["score"] == 1
    assert graph["house"]["heat pump"]["weight"] > 0
    assert "<svg" in picture.read_text()
    assert "occurrences" in run_cli("explain", "-", input=TEXT).stdout


def test_trained_vectors_serve_key2vec(tmp_path, articles):
    corpus, vectors = tmp_path / "corpus.jsonl", tmp_path / "phrases.bin"
    corpus.write_text("\n".join(json.dumps(article._asdict()) for article in articles))
    run_cli("train-phrases", corpus, "--output", vectors, "--dimensions", 16, "--epochs", 2)
    assert "heat_pump" in fasttext.load_model(str(vectors)).words
    extract = ("extract", "-", "--method", "key2vec", "--phrase-vectors")
    assert "pump" in run_cli(*extract, vectors, input=TEXT).stdout
    assert "Cannot read" in run_cli(*extract, corpus, input=TEXT, check=False).stderr
    assert "exists" in run_cli("train-phrases", corpus, "--output", vectors, check=False).stderr


@pytest.mark.parametrize("texts", [["Pumps"], ["Pumps", "Boilers", "Fans"]])
def test_a_corpus_in_which_no_word_recurs_trains_nothing(tmp_path, texts):
    corpus, vectors = tmp_path / "corpus.jsonl", tmp_path / "phrases.bin"
    corpus.write_text("\n".join(json.dumps({"text": text}) for text in texts))
    result = run_cli("train-phrases", corpus, "--output", vectors, check=False)
    assert "No word occurs twice" in result.stderr and not vectors.exists()


@pytest.mark.parametrize(
    "saved",
    [
        "electric car, EV\nboiler,furnace\n",
        "\ufeffSynonyms\r\n\r\nelectric car;EV;\r\nboiler;furnace;\r\n;;\r\n",
        '# Cars first\nEV => electric car\n"boiler"\t"furnace"',
    ],
)
def test_phrase_lists_as_people_save_them(tmp_path, saved):
    (file := tmp_path / "list.csv").write_bytes(saved.encode())
    assert read_groups(file) == [["electric car", "EV"], ["boiler", "furnace"]]


def test_lists_reach_extract(tmp_path):
    (blocked := tmp_path / "blocked.txt").write_text("Quiet fans\n")
    (synonyms := tmp_path / "synonyms.txt").write_text("heating, heat pump\n")
    lists = ("--blocked", blocked, "--synonyms", synonyms)
    rows = json.loads(run_cli("extract", "-", "--json", *lists, input=TEXT).stdout)["keyphrases"]
    assert rows[0]["key"] == "heating"
    assert "quiet fan" not in [row["key"] for row in rows]
