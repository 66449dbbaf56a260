"""Both taggers, against spaCy running the same pipeline."""

import os
import subprocess
import sys

import numpy as np
import pytest

from indexer.core.home import home
from indexer.models.spacy_models import load_spacy_model
from indexer.models.tagger.bundled import BundledTagger
from indexer.models.tagger.embedding import Embedding, write_embedding
from indexer.models.tagger.fetched import FetchedTagger
from indexer.models.tagger.hashing import string_ids
from indexer.text.languages import LANGUAGES
from indexer.text.tags import letter
from indexer.text.tokens import split

FRENCH = """La ville a ouvert une nouvelle ligne de tramway qui relie la gare centrale aux
quartiers du nord. Les habitants attendaient ce projet depuis dix ans, mais les travaux ont pris du
retard à cause des fouilles archéologiques. Selon le maire, le réseau transportera quarante mille
voyageurs par jour et réduira la pollution de l'air. Les commerçants craignent pourtant une baisse
de leurs ventes, car le stationnement devient payant dans tout le centre historique. Une piste
cyclable longe désormais la voie, et la région finance l'achat de vélos électriques."""
"""Model-written."""
UNUSED = ["parser", "ner", "lemmatizer", "attribute_ruler"]


def spacy_doc(nlp, words):
    from spacy.tokens import Doc

    return Doc(nlp.vocab, [w.rstrip() for w in words], [w.endswith(" ") for w in words])


def test_string_ids_are_spacys():
    from spacy.strings import hash_string

    words = ["a", "exactly8", "nine char", "crème brûlée", "機械学習", "sixteen of bytes", "x" * 41]
    assert string_ids(words).tolist() == list(map(hash_string, words))


@pytest.mark.parametrize("code", ["en", pytest.param("fr", marks=pytest.mark.slow)])
def test_the_first_layer_is_spacys(code, tmp_path):
    language = LANGUAGES[code]
    nlp = load_spacy_model(language.spacy_model, exclude=UNUSED)
    words = [
        f"{word} "
        for word in ["The", "colour", "maisons", "C++", "COVID-19", "Élysée", "X", "root", "123456"]
    ]
    (expected,) = nlp.get_pipe("tok2vec").model.layers[0].predict([spacy_doc(nlp, words)])
    write_embedding(nlp, tmp_path)
    embedded = Embedding(tmp_path)([word.rstrip() for word in words])
    assert embedded == pytest.approx(expected, abs=0.001)


def agreement(tagger, code, text):
    language = LANGUAGES[code]
    words = split(" ".join(text.split()), language)
    prepared = tagger.prepare(tagger.embed(["a", *(word.rstrip() for word in words)]))
    prepared[0] = 0
    ours = tagger.tag(prepared, np.arange(len(words)) + 1).tobytes().decode().replace("M", "V")
    nlp = load_spacy_model(language.spacy_model, exclude=UNUSED)
    tokens = nlp(spacy_doc(nlp, words))
    theirs = [letter(token.tag_ or f"{token.morph}|POS={token.pos_}") for token in tokens]
    return np.mean([a == b for a, b in zip(ours, theirs, strict=True)])


def test_the_bundled_tagger_agrees_with_spacy(articles):
    text = " ".join(article.text for article in articles[:60])
    assert agreement(BundledTagger("en"), "en", text) > 0.96


@pytest.mark.slow
def test_a_tagger_that_is_distilled_here_agrees_with_spacy():
    assert agreement(FetchedTagger(LANGUAGES["fr"].spacy_model, letter), "fr", FRENCH) > 0.95


@pytest.mark.slow
def test_another_processor_distils_the_same_tagger(tmp_path):
    model = LANGUAGES["fr"].spacy_model
    script = (
        "import pathlib, sys; from indexer.text.tags import letter;"
        "from indexer.models.tagger.distillation import distil;"
        "distil(sys.argv[1], letter, pathlib.Path(sys.argv[2]))"
    )
    other_rounding = {"OPENBLAS_CORETYPE": "Sandybridge", "OPENBLAS_NUM_THREADS": "2"}
    command = [sys.executable, "-c", script, model, tmp_path]
    subprocess.run(command, env=os.environ | other_rounding, check=True)
    ours = np.load(home() / "models" / FetchedTagger(model, letter).name / "network.npz")
    theirs = np.load(tmp_path / "network.npz")
    for name in ("hidden", "hidden_bias", "output", "output_bias"):
        assert np.array_equal(ours[name], theirs[name])
