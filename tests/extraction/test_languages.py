"""French and Japanese. The texts are model-written."""

from typing import get_args

import pytest

from indexer import Extractor
from indexer.core.options import MethodName
from indexer.text.keys import phrase_key

FRENCH = (
    "La ville installe des panneaux solaires sur l’hôtel de ville. Les panneaux solaires "
    "alimenteront une pompe à chaleur, et la consommation d'énergie baissera. Selon le conseil "
    "municipal, un panneau solaire réduit la consommation d'énergie dès la première année."
)
JAPANESE = (
    "本研究では、機械学習を用いた音声認識の手法を提案する。音声認識には大量の学習データが必要である。"
    "実装にはC++を使い、機械学習のモデルをGPUで訓練した。"
)


@pytest.mark.slow
def test_french_phrases():
    found = Extractor(language="fr").extract(FRENCH)
    assert (found[0].phrase, found[0].key) == ("panneaux solaires", "panneau solaire")
    labels = {keyphrase.phrase for keyphrase in found}
    assert {"consommation d'énergie", "conseil municipal"} <= labels
    assert not {"année", "première année", "panneaux"} & labels
    assert all(phrase_key(k.phrase, "fr") == k.key for k in found)


@pytest.mark.slow
def test_japanese_phrases():
    pytest.importorskip("sudachipy")
    found = Extractor(language="ja").extract(JAPANESE)
    labels = {keyphrase.phrase for keyphrase in found}
    assert {"機械学習", "音声認識", "学習データ", "C++"} <= labels
    assert not {"本研究", "研究", "手法"} & labels
    assert all(phrase_key(k.phrase, "ja") == k.key for k in found)


@pytest.mark.slow
@pytest.mark.parametrize("method", get_args(MethodName))
@pytest.mark.parametrize(
    ("language", "text", "key"),
    [("fr", FRENCH, "panneau solaire"), ("ja", JAPANESE, "音声認識")],
    ids=["fr", "ja"],
)
def test_every_method_in_every_language(method, language, text, key):
    if language == "ja":
        pytest.importorskip("sudachipy")
    assert key in [k.key for k in Extractor(language=language, method=method).extract(text)]
