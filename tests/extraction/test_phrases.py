"""Phrases fit for a search page. The texts are model-written and model-labelled."""

import json

import pytest

from indexer import Document, Extractor
from tests.processes import run_cli


@pytest.mark.parametrize(
    ("text", "expected", "rejected"),
    [
        (
            "The cost of living rose again. Families say the cost of living is too high.",
            "cost of living",
            {"cost", "living"},
        ),
        (
            "Crohn’s disease inflames the gut. Diet can ease Crohn's disease.",
            "crohn's disease",
            {"crohn", "disease"},
        ),
        (
            "Magnetic resonance imaging (MRI) is safe. An MRI takes an hour. MRIs are costly.",
            "magnetic resonance imaging",
            {"mri", "mris", "resonance imaging"},
        ),
        (
            "A GPU (graphics processing unit) runs hot. The GPU needs a fan.",
            "graphics processing unit",
            {"gpu"},
        ),
        (
            "The Centers for Disease Control and Prevention (CDC) agree. The CDC said so.",
            "centers for disease control and prevention",
            {"cdc", "disease control", "prevention"},
        ),
        (
            "In this paper we propose a novel method for graph colouring. Experimental results "
            "show that the proposed method solves graph colouring.",
            "graph colouring",
            {"paper", "method", "novel method", "proposed method", "experimental results", "graph"},
        ),
        ("We sell 5G phones, for 5G is here. Towns want 5G.", "5g", {"5", "g"}),
        ("We write C# daily. C# has good tools, and so has F#.", "c#", {"c", "f"}),
        ("People with type 2 diabetes rest. Type 2 diabetes is common.", "type 2 diabetes", {"2"}),
        (
            "Ada Lovelace wrote notes. Lovelace saw far, and we thank Lovelace.",
            "ada lovelace",
            {"lovelace"},
        ),
        ("Help", "help", set()),
    ],
)
def test_kinds_of_phrase(phrases, text, expected, rejected):
    found = phrases(text)
    assert expected in found[:3]
    assert not rejected.intersection(found)


@pytest.mark.parametrize("text", ["", " \n\t", "!!! ... 123", "the of and", "<p></p>"])
def test_text_without_a_subject_has_no_phrases(phrases, text):
    assert phrases(text) == []


def test_the_label_is_the_usual_spelling(extractor):
    text = "Heat pumps are quiet. We fit heat pumps, and heat pumps save money."
    best = extractor.extract(text, title="HEAT PUMPS FOR ALL")[0]
    assert best == ("heat pumps", "heat pump", 1.0)


def test_an_acronym_and_its_words_take_one_place_without_brackets(phrases):
    found = phrases("We use a virtual private network at home. The VPN is slow, so VPNs annoy us.")
    assert len({"virtual private network", "vpn", "vpns"}.intersection(found)) == 1


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("We flew to South Africa. Africa is vast, and we love Africa.", "africa"),
        ("We met Marie Curie and Pierre Curie. Later, Curie left.", "curie"),
    ],
)
def test_a_short_name_that_may_mean_another_thing_stays_itself(extractor, text, key):
    batch = extractor.stages.analyse([Document(text)])
    assert key in batch.candidates.keys(batch.texts)


def test_no_phrase_is_a_fragment_of_a_better_one(extractor, articles):
    for keyphrases in extractor.extract_many(articles):
        keys = [f" {keyphrase.key} " for keyphrase in keyphrases]
        assert not [k for place, k in enumerate(keys) for better in keys[:place] if k in better]


@pytest.mark.parametrize("method", ["default", "multipartite"])
def test_blocked_phrases_and_synonyms_apply_to_keys(method):
    extractor = Extractor(
        method=method, blocked=["Press-Releases"], synonyms=[["electric car", "EV", "e-car"]]
    )
    text = "The press release praises EVs. An EV is quiet, and the e-car needs a charger."
    found = {keyphrase.key: keyphrase.phrase for keyphrase in extractor.extract(text)}
    assert found["electric car"] in ("EVs", "EV", "e-car")
    assert "charger" in found
    assert not {"press release", "press", "release", "ev", "ecar"} & set(found)


def test_a_synonym_is_more_than_a_fragment_and_its_arrow_gives_the_label(tmp_path):
    (file := tmp_path / "synonyms.txt").write_text("boiler, furnace => Heating")
    text = "The boiler broke last night. A heating engineer will come on Monday."
    found = json.loads(run_cli("extract", "-", "--json", "--synonyms", file, input=text).stdout)
    assert ("Heating", "heating") in [(each["phrase"], each["key"]) for each in found["keyphrases"]]


def test_synonyms_bring_no_blocked_phrase_back():
    extractor = Extractor(blocked=["package"], synonyms=[["puzzle game", "puzzle"]])
    found = extractor.extract("Crates is a puzzle game. This package contains the levels.")
    assert "puzzle game" in (keys := [each.key for each in found]) and "package" not in keys
