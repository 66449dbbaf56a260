"""Both taggers, against spaCy running the same pipeline."""

import numpy as np
import pytest

from indexer.models.spacy_models import load_spacy_model
from indexer.models.tagger.distilled import DistilledTagger
from indexer.models.tagger.hashing import string_id
from indexer.models.tagger.network import Network
from indexer.text.languages import LANGUAGES
from indexer.text.tags import letter
from indexer.text.tokens import split

UNUSED = ["parser", "ner", "lemmatizer", "attribute_ruler"]


def spacy_doc(nlp, words):
    from spacy.tokens import Doc

    return Doc(nlp.vocab, [w.rstrip() for w in words], [w.endswith(" ") for w in words])


def test_string_ids_are_spacys():
    from spacy.strings import hash_string

    for word in ["a", "exactly8", "nine char", "crème brûlée", "機械学習", "x" * 41]:
        assert string_id(word) == hash_string(word)


@pytest.mark.parametrize("code", ["en", pytest.param("fr", marks=pytest.mark.slow)])
def test_the_first_layer_is_spacys(code):
    language = LANGUAGES[code]
    nlp = load_spacy_model(language.spacy_model, exclude=UNUSED)
    words = [
        f"{word} "
        for word in ["The", "colour", "maisons", "C++", "COVID-19", "Élysée", "X", "root", "123456"]
    ]
    (expected,) = nlp.get_pipe("tok2vec").model.layers[0].predict([spacy_doc(nlp, words)])
    embedded = Network(language.spacy_model, letter).embed([word.rstrip() for word in words])
    assert embedded == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("kind", "least"), [("compiled", 0.99), ("distilled", 0.96)])
def test_tags_agree_with_spacy(articles, kind, least):
    language = LANGUAGES["en"]
    nlp = load_spacy_model(language.spacy_model, exclude=UNUSED)
    tagger = Network(language.spacy_model, letter) if kind == "compiled" else DistilledTagger("en")
    words = split(" ".join(article.text for article in articles[:60]), language)
    prepared = tagger.prepare(tagger.embed(["a", *(word.rstrip() for word in words)]))
    prepared[0] = 0
    tags = tagger.tag(prepared, np.arange(len(words)) + 1, np.array([len(words)]))
    ours = tags.tobytes().decode().replace("M", "V")
    theirs = [letter(token.tag_) for token in nlp(spacy_doc(nlp, words))]
    assert np.mean([a == b for a, b in zip(ours, theirs, strict=True)]) > least
