"""Detection, phrases and keys in each language. The texts are model-written."""

import json
from typing import get_args

import pytest

from indexer import Document, Extractor, IndexerError
from indexer.core.errors import NotFetched
from indexer.core.options import MethodName
from indexer.extraction import pipeline
from indexer.text.cleaning import clean
from indexer.text.detection import detect, main_language
from indexer.text.keys import phrase_key
from tests.processes import run_cli
from tests.shared_data import needs_data, rows

FRENCH = (
    "La ville installe des panneaux solaires sur l’hôtel de ville. Les panneaux solaires "
    "alimenteront une pompe à chaleur, et la consommation d'énergie baissera. Selon le conseil "
    "municipal, un panneau solaire réduit la consommation d'énergie dès la première année."
)
JAPANESE = (
    "本研究では、機械学習を用いた音声認識の手法を提案する。音声認識には大量の学習データが必要である。"
    "実装にはC++を使い、機械学習のモデルをGPUで訓練した。"
)
RUSSIAN = "Тепловой насос переносит тепло из воздуха в дом и работает даже в сильный мороз."
TEXTS = {
    "en": (
        "The town is fitting solar panels to its school. Each solar panel cuts the bill.",
        "solar panel",
    ),
    "fr": (FRENCH, "panneau solaire"),
    "ja": (JAPANESE, "音声認識"),
    "de": (
        "Die Stadt baut Wärmepumpen in ihre Schulen ein. Eine Wärmepumpe braucht wenig Strom, "
        "und die alten Heizkörper können meistens bleiben.",
        "wärmepumpe",
    ),
    "es": (
        "El ayuntamiento instala paneles solares en los colegios. Cada panel solar reduce la "
        "factura de la luz desde el primer año.",
        "panel solar",
    ),
    "it": (
        "Il comune installa pannelli solari sulle scuole. Ogni pannello solare riduce la bolletta "
        "dell'energia fin dal primo anno.",
        "pannello solare",
    ),
    "nl": (
        "De gemeente plaatst warmtepompen in haar scholen. Een warmtepomp verbruikt weinig stroom, "
        "en de oude radiatoren kunnen meestal blijven.",
        "warmtepomp",
    ),
    "pt": (
        "A câmara instala painéis solares nas escolas. Cada painel solar reduz a conta da luz "
        "desde o primeiro ano.",
        "painel solar",
    ),
    "zh": (
        "本文提出了一种基于遗传算法的调度方法。实验表明，遗传算法能够缩短生产周期。",
        "遗传算法",
    ),
}


@pytest.mark.parametrize("main", ["en", "de", "es"])
def test_each_language_is_detected_whatever_the_main_one(main):
    assert [detect(Document(text), main) for text, _ in TEXTS.values()] == list(TEXTS)
    assert detect(Document(RUSSIAN), main) == "ru"


@pytest.mark.parametrize("text", ["", "Invoices", "Hotel Roma", "PostgreSQL 16.2", "??? 12345 !!!"])
def test_a_short_or_doubtful_text_takes_the_main_language(text):
    assert [detect(Document(text), main) for main in ("en", "nl")] == ["en", "nl"]


def test_only_a_clear_majority_changes_the_main_language():
    german, english = (Document(TEXTS[code][0]) for code in ("de", "en"))
    assert main_language([german] * 3 + [english] * 2) == "de"
    assert main_language([german] * 3 + [english] * 2, "en") == "en"
    assert main_language([german] * 5 + [english], "en") == "de"
    assert main_language([Document(RUSSIAN)]) == main_language([]) == "en"


@needs_data
@pytest.mark.parametrize("name", ["keyphrases/inspec-dev", "facets/cooking"])
def test_no_english_document_is_misjudged(name):
    documents = (
        clean(Document(row["text"], row["title"])) for row in rows(f"data/{name}.jsonl.gz")
    )
    assert {detect(each, "en") for each in documents} == {"en"}


def test_a_language_that_we_lack_is_skipped_and_is_no_error():
    lines = "".join(json.dumps({"text": text}) + "\n" for text in (RUSSIAN, TEXTS["en"][0]))
    result = run_cli("extract", "-", "--json", input=lines)
    skipped, read = map(json.loads, result.stdout.splitlines())
    reason = "its language (ru) is not supported"
    assert skipped == {"id": "stdin:1", "language": "ru", "keyphrases": [], "skipped": reason}
    assert read["language"] == "en" and read["keyphrases"] and "skipped" not in read
    assert f"Skipped 1 document: {reason}" in result.stderr


def test_a_model_that_cannot_be_fetched_is_named_once_and_stops_no_other_text(monkeypatch):
    tries = []

    def refuse(name):
        tries.append(name)
        raise NotFetched("Could not fetch it.")

    monkeypatch.setattr(pipeline, "SpacyVectors", refuse)
    extractor, texts = Extractor(), [TEXTS["de"][0], TEXTS["en"][0]]
    for _ in range(2):
        german, english = extractor.results(texts)
        assert "lacks the model for German" in german.failed and english.keyphrases
    assert tries == ["de_core_news_md"]
    with pytest.raises(IndexerError, match="German"):
        extractor.extract(texts[0])


@pytest.mark.parametrize(
    ("language", "key", "variants"),
    [
        ("de", "neuronal netz", ["neuronale Netze", "Neuronalen Netzen", "neuronales Netz"]),
        ("de", "kernelmodul", ["Kernelmodule", "Kernelmodulen"]),
        ("de", "haus", ["Häuser", "Hauses"]),
        ("de", "spieler", ["Spielern"]),
        ("de", "daten", ["Daten"]),
        ("de", "dienst", ["Dienst", "Dienste", "Diensten"]),
        ("de", "planet", ["Planet", "Planeten"]),
        ("de", "elternprozess", ["Elternprozess", "Elternprozesse"]),
        ("de", "fluss", ["Fluss", "Flüsse"]),
        ("de", "fuß", ["Fuß", "Füße"]),
        ("de", "typ", ["Typ", "Typen"]),
        ("nl", "les", ["les", "lessen"]),
        ("nl", "toets", ["toets", "toetsen"]),
        ("nl", "ziekenhuis", ["ziekenhuizen"]),
        ("nl", "chronisch patiënt", ["chronische patiënten"]),
        ("es", "red neuronal", ["Redes neuronales"]),
        ("es", "aplicación móvil", ["aplicaciones móviles"]),
        ("es", "base de dato", ["bases de datos"]),
        ("pt", "aplicação móvel", ["aplicações móveis"]),
        ("it", "rete neurale", ["reti neurali"]),
        ("it", "banca pubblica", ["banche pubbliche"]),
        ("it", "stato", ["stati"]),
        ("it", "mare", ["mari"]),
        ("zh", "gpu集群", ["ＧＰＵ 集群"]),
        ("en", "color center", ["colour centres"]),
    ],
)
def test_inflected_forms_share_a_key(language, key, variants):
    assert {phrase_key(variant, language) for variant in variants} == {key}


@pytest.mark.slow
def test_a_mixed_batch_gives_each_text_what_it_would_get_alone():
    pytest.importorskip("sudachipy")
    texts = [text for text, _ in TEXTS.values()]
    for (code, (text, key)), found in zip(TEXTS.items(), Extractor().results(texts), strict=True):
        assert found.language == code and key in [each.key for each in found.keyphrases[:3]]
        assert found.keyphrases == Extractor(language=code).extract(text)
        assert all(phrase_key(each.phrase, code) == each.key for each in found.keyphrases)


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
@pytest.mark.parametrize("language", ["fr", "ja", "de", "zh"])
def test_every_method_in_each_family_of_languages(method, language):
    if language == "ja":
        pytest.importorskip("sudachipy")
    text, key = TEXTS[language]
    assert any(key in k.key for k in Extractor(language=language, method=method).extract(text))
