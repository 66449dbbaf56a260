"""Text as people really have it. The cases in messy.jsonl are model-written and model-labelled."""

import json
from pathlib import Path

import pytest

from indexer.text.stems import stemmed
from tests.shared_data import needs_data, rows

CASES = list(
    map(json.loads, Path(__file__).with_name("messy.jsonl").read_text("utf-8").splitlines())
)


KNOWN_FAULTS = {
    "mention-2": "the tagger takes a noun for an adjective",
    "all-caps-2": "the tagger takes a verb for a noun",
    "section-number-2": "a code that comes three times passes for a term",
}


def marks(id):
    if id in KNOWN_FAULTS:
        return [pytest.mark.xfail(reason=KNOWN_FAULTS[id], strict=True)]
    return [pytest.mark.slow] * ("language" in id)


def check(extractor, case):
    labels = [each.phrase for each in extractor.extract(case["text"], title=case["title"])]
    stems = set(map(stemmed, labels))
    assert stems.issuperset(map(stemmed, case["expect"])), (case["id"], labels)
    assert stems.isdisjoint(map(stemmed, case["reject"])), (case["id"], labels)
    junk = [part.lower() for part in case["reject_substring"]]
    assert not [label for label in labels for part in junk if part in label.lower()], case["id"]


@pytest.mark.parametrize(
    "case",
    [pytest.param(each, id=each["id"], marks=marks(each["id"])) for each in CASES],
)
def test_a_messy_text_gives_its_subject_and_no_junk(extractor, case):
    check(extractor, case)


@needs_data
@pytest.mark.parametrize("name", ["text", pytest.param("real-text", marks=pytest.mark.slow)])
def test_the_reference_cases(extractor, name):
    for case in rows(f"cases/{name}.jsonl"):
        check(extractor, case)


@pytest.mark.parametrize(
    ("title", "text", "wanted"),
    [
        (
            "Cookie consent under the new law",
            "Advertising cookies need the consent of a website's visitors.\n\n"
            "Regulators have fined three publishers this year.",
            "advertising cookies",
        ),
        ("", "Store these cookies in a tin.\n\nChocolate chips melt in the sun.", "cookies"),
        (
            "",
            "12:00:01 ERROR: disk quota\n12:00:09 ERROR: mail server",
            "disk quota",
        ),
        (
            "",
            "<pre>The lift is broken again. Please send the lift engineer.</pre>",
            "lift engineer",
        ),
        ("", "Notes\n~~~~~\nThe tide table is wrong.\n\nMore\n~~~~~\nAsk the pilot.", "tide table"),
        ("", "A day ticket is $5, and a season ticket is $60 or so.", "season ticket"),
        ("", "The manual warns:\n\n> Never open the pressure valve.", "pressure valve"),
        ("", "Intro.\n\nAt 12:00:00 NASA launched a solar probe\n\nIt flew.", "solar probe"),
        ("", "The guide is short.\n\nBest practices\nSpare fuses", "spare fuses"),
        ("CVE-2021-44228", "A flaw in the logger lets anyone run code.", "cve-2021-44228"),
    ],
)
def test_what_only_looks_like_noise_is_read(phrases, title, text, wanted):
    assert wanted in phrases(text, title)
