"""The compiled tagger, against spaCy running the same pipeline."""

import numpy as np
import pytest

from indexer.models.spacy_models import load_spacy_model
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
        "The ",
        "colour",
        "maisons ",
        "C++ ",
        "COVID-19",
        "Élysée ",
        "X ",
        "root ",
        "123456",
        ".",
    ]
    (expected,) = nlp.get_pipe("tok2vec").model.layers[0].predict([spacy_doc(nlp, words)])
    assert Network(language.spacy_model, letter).embed(words) == pytest.approx(expected, abs=1e-4)


def test_tags_in_8_bits_agree_with_spacy(articles):
    language = LANGUAGES["en"]
    nlp, network = (
        load_spacy_model(language.spacy_model, exclude=UNUSED),
        Network(language.spacy_model, letter),
    )
    words = split(" ".join(article.text for article in articles[:60]), language)
    embedded = np.vstack([np.zeros(96, np.float32), network.embed(words)])
    ours = network.tag(embedded, np.arange(len(words)) + 1).tobytes().decode().replace("M", "V")
    theirs = [letter(token.tag_) for token in nlp(spacy_doc(nlp, words))]
    assert np.mean([a == b for a, b in zip(ours, theirs, strict=True)]) > 0.995
