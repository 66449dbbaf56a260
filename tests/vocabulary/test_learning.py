"""Learning topics and assigning them. The texts are model-written."""

import json
import random
import subprocess
import sys

import pytest

from indexer import Document, Extractor
from indexer.core.options import Options
from indexer.vocabulary import learning
from indexer.vocabulary.learning import learn
from tests.processes import run_cli
from tests.shared_data import SHARED, needs_data
from tests.vocabulary.conftest import ARTICLES


@pytest.fixture(scope="module")
def learnt(articles):
    return learn(articles, Options())


def with_subject(articles, *texts, title=""):
    """The articles, and a few more documents for each text."""
    fillers = iter(articles)
    added = [
        Document(f"{text} {next(fillers).text[:200]}", title) for text in texts for _ in range(3)
    ]
    return [*articles, *added]


def test_a_topic_is_found_in_a_title_whatever_its_neighbours(learnt, topics):
    assert "heat pumps" in topics(learnt, "It is quiet.", "A small heat-pump")
    assert topics(learnt, "") == topics(learnt, "Nothing at all.") == []


def test_documents_get_a_few_topics_each(learnt, articles):
    counts = [len(each.topics) for each in Extractor(vocabulary=learnt).results(articles)]
    assert 2 < sum(counts) / len(counts) < 6 and counts.count(0) <= 0.05 * len(counts)


def test_neither_order_nor_batch_makes_a_difference(learnt, articles):
    assert learn(random.Random(0).sample(articles * 2, 240), Options()).id == learnt.id
    extractor = Extractor(vocabulary=learnt)
    together = [each.topics for each in extractor.results(articles)]
    assert together == [next(extractor.topics_many([each])).topics for each in articles]


def test_variants_merge_under_the_label_that_people_write(articles, topics):
    corpus = with_subject(
        articles,
        "We use a virtual private network (VPN). Our virtual private network is slow.",
        "Some Virtual-Private-Networks fail, and a virtual private network costs money.",
        "The VPN hides you, if the VPN is on.",
        title="On the virtual private network",
    )
    vocabulary = learn(corpus, Options())
    assert vocabulary.find("VPNs") == vocabulary.find("virtual-private networks")
    assert topics(vocabulary, "", "Choosing a VPN") == ["virtual private network"]


def learnt_about(articles, *subjects):
    """Learn from the articles, and six more documents on each subject."""
    template = "We like {0}, say {1} of us. Letter {1} asks about {0}. For {0}, see {1}."
    fillers = iter(articles)
    added = [
        Document(f"{template.format(subject, n)} {next(fillers).text[:200]}", f"On {subject}")
        for subject in subjects
        for n in range(2, 8)
    ]
    return learn([*articles, *added], Options())


@pytest.mark.parametrize(
    "first, second, are_one",
    [
        ("jalapeños", "jalapenos", True),
        ("cheese cake", "cheesecake", True),
        ("milk chocolate", "chocolate milk", False),
        ("active learning", "learning activities", False),
        ("online communities", "online communication", False),
    ],
)
def test_only_variants_merge(articles, first, second, are_one):
    vocabulary = learnt_about(articles, first, second)
    assert vocabulary.find(first) and vocabulary.find(second)
    assert (vocabulary.find(first) == vocabulary.find(second)) == are_one


def test_an_activity_is_a_topic(articles):
    assert learnt_about(articles, "fermenting").find("fermenting").label == "fermenting"


def test_a_word_that_only_ends_longer_topics_is_not_one(articles):
    vocabulary = learnt_about(articles, "virtual reality", "augmented reality", "mixed reality")
    assert vocabulary.find("augmented reality") and not vocabulary.find("reality")


def test_an_acronym_is_the_label_only_if_few_documents_spell_it_out(articles):
    defined = "A virtual private network (VPN) hides you. The VPN is slow, as a VPN must be."
    bare = ("The VPN is off.", "Our VPN failed.", "Buy a VPN today.")
    for texts, label in (((defined,), "virtual private network"), ((defined, *bare), "VPN")):
        numbered = [text.replace(".", f" in {n}.") for n, text in enumerate(texts * 3)]
        corpus = with_subject(articles, *numbered, title="My VPN")
        assert learn(corpus, Options()).find("VPN").label == label


def test_boilerplate_and_words_that_are_everywhere_are_left_out(articles):
    footer = "Subscribe to our gazette for the harbour bulletin."
    corpus = [
        Document(f"{text} {footer * (n % 4 == 0)} This leaflet has {n} readers.", title)
        for n, (text, title) in enumerate(articles)
    ]
    vocabulary = learn(corpus, Options())
    assert not any(map(vocabulary.find, ["gazette", "harbour bulletin", "leaflet", "solar", "can"]))


def test_a_template_with_a_gap_is_boilerplate(articles):
    template = "The sheet on {} was typeset by the Quillpress workshop for our readers."
    corpus = [
        Document(f"{template.format(title) * 2 * (n % 5 == 0)} {text}", title)
        for n, (text, title) in enumerate(articles)
    ]
    vocabulary = learn(corpus, Options())
    assert vocabulary.find("heat pump") and not vocabulary.find("Quillpress workshop")


def test_the_users_lists_apply_to_topics(articles):
    options = Options(blocked=["Heat-Pumps"], synonyms=[["AI", "machine learning"]], labels=["AI"])
    vocabulary = learn(articles, options)
    assert not vocabulary.find("heat pump") and vocabulary.find("machine learning").label == "AI"


@pytest.mark.parametrize("texts", [[], ["Solar panels"] * 100, [f"{n}" for n in range(100)]])
def test_too_little_text_gives_no_topics(texts):
    assert not learn(map(Document, texts), Options()).concepts


def test_a_large_corpus_is_sampled(monkeypatch):
    monkeypatch.setattr(learning, "SAMPLE_CHARACTERS", 1000)
    documents = [Document("x" * (n % 50) + str(n)) for n in range(5000)]
    sampled = learning.sample(documents)
    assert 900 < sum(len(each.text) for each in sampled) <= 1000
    assert learning.sample(reversed(documents)) == sampled


def test_learn_and_extract_at_the_command_line(tmp_path):
    file = tmp_path / "vocabulary.csv"
    assert (
        "too little"
        in run_cli("vocabulary", "learn", "-", "-o", file, input="Hi", check=False).stderr
    )
    run_cli("vocabulary", "learn", ARTICLES, "-o", file)
    header, *rows = file.read_text("utf-8-sig").splitlines()
    counts = [int(row.split(",")[2]) for row in rows]
    assert header.startswith("label,") and counts == sorted(counts, reverse=True)
    file.write_text(file.read_text("utf-8-sig").replace("heat pumps,", "Heating,", 1))
    found = run_cli("extract", "-", "--vocabulary", file, "--json", input='{"title": "Heat pumps"}')
    assert json.loads(found.stdout)["topics"][0] == {"key": "heat pump", "label": "Heating"}


@needs_data
@pytest.mark.slow
def test_evaluate_facets_agrees_with_the_reference_scorer(tmp_path):
    corpus, file, topics = (
        SHARED / "data/facets/cooking.jsonl.gz",
        tmp_path / "v.csv",
        tmp_path / "t",
    )
    run_cli("vocabulary", "learn", corpus, "-o", file)
    topics.write_text(run_cli("extract", corpus, "--vocabulary", file, "--json").stdout)
    theirs = subprocess.check_output(
        [sys.executable, "-B", SHARED / "score_facets.py", corpus, topics]
    )
    ours = json.loads(run_cli("evaluate", "facets", corpus, "--json").stdout)
    assert ours == {"file": str(corpus), **json.loads(theirs)}
    assert ours["recall"] > 75 and ours["precision"] > 42
