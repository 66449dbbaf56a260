import pytest

from indexer.text.keys import phrase_key


@pytest.mark.parametrize(
    ("key", "variants"),
    [
        ("neural network", ["Neural Networks", "neural-network", "NEURAL NETWORKS"]),
        ("university", ["Universities"]),
        ("email", ["e-mail", "E-mails", "emails"]),
        ("gpu", ["GPU", "GPUs", "gpus"]),
        ("parkinson's disease", ["Parkinson’s Disease"]),
        ("bose einstein condensate", ["Bose–Einstein condensates"]),
        ("covid 19", ["COVID-19"]),
        ("us economy", ["U.S. economy", "US economy"]),
        ("file system", ["ﬁle sys\xadtems"]),
        ("movie", ["movies"]),
        ("cache", ["caches"]),
        ("batch", ["batches"]),
        ("virus", ["viruses"]),
        ("analysis", ["analyses"]),
        ("database", ["databases"]),
        ("use case", ["uses cases", "use-cases"]),
        ("child", ["children"]),
        ("tomato", ["tomatoes"]),
        ("shoe", ["shoes"]),
    ],
)
def test_variants_share_a_key(key, variants):
    assert {phrase_key(variant) for variant in (key, *variants)} == {key}


@pytest.mark.parametrize(
    "things",
    [
        ["C", "C++", "C#"],
        ["university", "universe", "universal"],
        [".NET", "net"],
        ["news", "new"],
        ["AIDS", "aid"],
        ["physics", "physic"],
        ["economics", "economic"],
        ["iOS", "IO"],
        ["DNS", "DN"],
        ["organ", "organization"],
        ["Windows 10", "Windows 11"],
        ["résumé", "resume"],
    ],
)
def test_different_things_keep_different_keys(things):
    assert len({phrase_key(thing) for thing in things}) == len(things)


def test_french_and_japanese_keys():
    assert phrase_key("Élections présidentielles", "fr") == "élection présidentielle"
    assert phrase_key("journaux locaux", "fr") == "journal local"
    assert phrase_key("cours d’eau", "fr") == "cours d'eau"
    assert phrase_key("ＡＩモデル", "ja") == "aiモデル"


def test_a_typed_phrase_finds_the_key_that_extraction_gave(extractor, articles):
    found = [k for keyphrases in extractor.extract_many(articles) for k in keyphrases]
    assert len(found) > 1000
    assert [k for k in found if phrase_key(k.phrase) != k.key] == []
