import itertools
import multiprocessing
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer import Document, Extractor, IndexerError
from indexer.core.documents import MAX_CHARACTERS
from indexer.core.options import MethodName
from indexer.extraction import extractor as extractor_module
from indexer.text import lexicon

SCRAPS = [
    *[
        "heat pump",
        "of",
        "'s",
        "AI",
        "C++",
        "(",
        ")",
        "(HP)",
        "New",
        "running",
        "THE PUMP",
        "5",
        "-",
        "é",
        "機械",
    ],
    *[" ", " ", " ", "\n", "\n\n", ".", ",", "<p>", "<", "&amp;", "**", "[", "](x)", "\u200b", "'"],
]
texts = st.lists(st.sampled_from(SCRAPS) | st.text(max_size=4), max_size=30).map("".join)


@pytest.mark.parametrize("method", get_args(MethodName))
def test_any_text_gives_well_formed_phrases(method):
    extractor = Extractor(method=method, top=5, language="en")

    @settings(max_examples=300 if method == "default" else 50)
    @given(texts, texts)
    def check(text, title):
        found = extractor.extract(text, title=title)
        scores = [keyphrase.score for keyphrase in found]
        assert len({keyphrase.key for keyphrase in found}) == len(found) <= 5
        assert scores == sorted(scores, reverse=True)
        assert all(0 < score <= 1 for score in scores)
        assert all(k.key and k.phrase == k.phrase.strip() and "\n" not in k.phrase for k in found)

    check()


@pytest.mark.parametrize(
    "options", [{}, {"method": "midpoint"}, {"encoder": "contextual", "device": "cpu"}], ids=str
)
def test_results_depend_on_neither_batch_nor_order(options, articles):
    documents = articles[:30]
    together = dict(zip(documents, Extractor(**options).extract_many(documents), strict=True))
    fresh = Extractor(**options)
    for document in random.Random(1).sample(documents, len(documents)):
        assert fresh.extract(document.text, title=document.title) == together[document]


def test_full_caches_start_afresh_and_change_nothing(extractor, articles, monkeypatch):
    expected = list(extractor.extract_many(articles))
    monkeypatch.setattr(lexicon, "CAPACITY", 300)
    small = Extractor()
    assert [small.extract(text, title=title) for text, title in articles] == expected
    assert len(small.stages.main.reader.lexicon) < 500


def test_a_stored_word_equals_one_described_when_it_is_met(extractor, articles, monkeypatch):
    expected, fresh = list(extractor.extract_many(articles)), Extractor()
    monkeypatch.setattr(lexicon, "CAPACITY", 0)
    fresh.stages.main.reader.lexicon._stored_hashes = (
        fresh.stages.main.reader.lexicon._stored_hashes[:0]
    )
    assert list(fresh.extract_many(articles)) == expected


@settings(max_examples=100)
@given(st.lists(st.tuples(texts, texts), max_size=6))
def test_no_scrap_of_text_affects_its_neighbours(extractor, pairs):
    together = list(extractor.extract_many(Document(*pair) for pair in pairs))
    assert together == [extractor.extract(text, title=title) for text, title in pairs]


def test_processes_and_threads_agree_with_one_core(extractor, articles, monkeypatch):
    expected = list(extractor.extract_many(articles))
    monkeypatch.setitem(extractor_module.BATCH_DOCUMENTS, "static", 4)
    with Extractor(jobs=2) as pooled:
        assert list(pooled.extract_many(articles)) == expected
        assert pooled.pool is not None
    shared = Extractor()
    with ThreadPoolExecutor(4) as threads:
        assert (
            list(threads.map(lambda d: shared.extract(d.text, title=d.title), articles)) == expected
        )


def test_a_dead_child_fails_no_later_call(extractor, articles, monkeypatch):
    expected = list(extractor.extract_many(articles))
    monkeypatch.setitem(extractor_module.BATCH_DOCUMENTS, "static", 4)
    others = set(multiprocessing.active_children())
    with Extractor(jobs=2) as pooled:
        list(pooled.extract_many(articles))
        (set(multiprocessing.active_children()) - others).pop().kill()
        assert list(pooled.extract_many(articles)) == expected
    assert set(multiprocessing.active_children()) <= others


def test_ranking_keeps_to_one_thread(monkeypatch):
    extractor, threads = Extractor(), set()
    analyse = extractor.stages.main.analyse

    def watched(documents):
        pools = extractor.stages.thread_pools.info()
        threads.update(pool["num_threads"] for pool in pools)
        return analyse(documents)

    monkeypatch.setattr(extractor.stages.main, "analyse", watched)
    extractor.extract("Solar panels")
    assert threads == {1}


def test_extract_many_is_lazy_and_takes_three_forms(extractor):
    forms = ["Solar panels", Document("Solar panels"), {"text": "Solar panels", "title": None}]
    results = itertools.islice(extractor.extract_many(itertools.cycle(forms)), 3)
    assert [found[0].key for found in results] == ["solar panel"] * 3


def test_a_long_text_is_read_to_its_end(extractor):
    text = "It rained on us. " * 20_000 + "They built a tidal turbine. " * 50
    assert extractor.extract(text)[0].key == "tidal turbine"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Extractor(language="ru"), "choose from auto, en, de, es"),
        (lambda: Extractor(method="rake"), "choose from default, midpoint"),
        (lambda: Extractor(top=0), "from 1 to"),
        (lambda: Extractor(blocked="spam"), "list of phrases"),
        (lambda: Extractor(encoder="elmo"), "options.json"),
        (lambda: Extractor(model="./no/such/folder").load(), "neither a folder"),
        (lambda: Extractor().extract("x" * (MAX_CHARACTERS + 1)), "limit is 5,000,000"),
        (lambda: Extractor().extract(None), "is a string"),
        (lambda: list(Extractor().extract_many("one text")), "use extract"),
        (lambda: list(Extractor().extract_many({"title": "a", "text": "b"})), "use extract"),
        (lambda: list(Extractor().extract_many(Document("a", "b"))), "use extract"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(IndexerError, match=message):
        call()


def test_once_fetched_it_needs_no_network_and_no_heavy_library(extractor):
    extractor.load()
    program = """
import sys
from indexer import Extractor
assert Extractor().extract("Solar panels")
heavy = {"spacy", "torch", "scipy", "onnxruntime", "huggingface_hub", "rattler"}
print(*heavy & set(sys.modules), end="")
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == ""


def test_words_get_the_pieces_that_the_tokenizer_gives(extractor):
    splitter = extractor.stages.main.reader.lexicon.static.splitter

    @settings(max_examples=300)
    @given(st.text("aeiouNRST019_-.+'é機", min_size=1, max_size=20))
    def check(word):
        expected = splitter.tokenizer.encode(word, add_special_tokens=False).ids
        assert splitter.split([word])[0].tolist() == expected

    check()
