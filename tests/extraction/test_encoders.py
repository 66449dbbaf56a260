import json
import multiprocessing
import shutil

import numpy as np
import psutil
import pytest

from indexer import Extractor, IndexerError
from indexer.core.arrays import unit
from indexer.extraction import extractor as extractor_module
from indexer.models import devices
from indexer.models.encoders import load_encoder
from indexer.models.encoders.pieces import Splitter
from indexer.models.encoders.pytorch import TorchRunner
from indexer.models.encoders.static import FirstLayer
from indexer.models.encoders.transformer import Transformer
from indexer.models.hub import model_folder
from indexer.text.languages import LANGUAGES
from tests.shared_data import SHARED, needs_data

pytestmark = pytest.mark.slow

MODEL = LANGUAGES["en"].model
PASSAGES = [
    ["Solar ", "photovoltaics ", "cut ", "bills", "."],
    ["Wind"],
    ["The ", "electroencephalogram ", "\n", "was ", "clear", "."] * 60,
]


@pytest.fixture(scope="module")
def torch():
    pytest.importorskip("transformers")
    return pytest.importorskip("torch")


@pytest.fixture(scope="module")
def on_torch(torch):
    return Transformer(model_folder(MODEL), TorchRunner(model_folder(MODEL), "cpu"))


def assert_alike(ours, theirs, cosine):
    for words, a, b in zip(PASSAGES, ours, theirs, strict=True):
        assert len(a) == len(b) == len(words)
        assert (unit(a) * unit(b)).sum(1).mean() > cosine


def test_windows_cover_every_word_once():
    transformer = load_encoder("contextual", MODEL, "cpu")
    windows = list(transformer.windows(PASSAGES[2]))
    assert len(windows) > 1
    assert sum(window.words for window in windows) == len(PASSAGES[2])
    assert all(len(window.pieces) == len(window.owners) <= 256 for window in windows)


def test_a_word_is_the_sum_of_its_pieces(on_torch, torch):
    window = Splitter(model_folder(MODEL)).window(PASSAGES[0])
    with torch.inference_mode():
        hidden = on_torch.runner.model(torch.from_numpy(window.pieces)[None])[0][0].numpy()
    assert (window.owners == 1).sum() > 1
    expected = [hidden[window.owners == word].sum(0) for word in range(5)]
    # In a batch with longer passages, so padding is tested too.
    assert next(on_torch.encode(PASSAGES)) == pytest.approx(np.array(expected), abs=1e-4)


def test_onnx_in_8_bits_agrees_with_pytorch(on_torch):
    on_onnx = load_encoder("contextual", MODEL, "cpu")
    assert_alike(on_onnx.encode(PASSAGES), on_torch.encode(PASSAGES), 0.97)


def test_another_architecture_from_a_folder(torch, tmp_path, monkeypatch):
    from transformers import DistilBertConfig, DistilBertModel

    torch.manual_seed(0)
    config = DistilBertConfig(dim=32, n_layers=1, n_heads=2, hidden_dim=64)
    DistilBertModel(config).save_pretrained(tmp_path)
    shutil.copy(model_folder(MODEL) / "tokenizer.json", tmp_path)
    monkeypatch.setenv("INDEXER_HOME", str(tmp_path / "home"))
    traced = load_encoder("contextual", str(tmp_path), "cpu")
    direct = Transformer(tmp_path, TorchRunner(tmp_path, "cpu"))
    assert_alike(traced.encode(PASSAGES), direct.encode(PASSAGES), 0.99)
    assert FirstLayer(tmp_path)(PASSAGES[0]).shape == (5, 32)


def test_running_out_of_memory_halves_the_batch(on_torch, torch):
    runner = TorchRunner(model_folder(MODEL), "cpu")
    run, room = runner.run, 2

    def run_on_a_small_card(pieces, *others):
        if len(pieces) > room:
            raise torch.OutOfMemoryError
        return run(pieces, *others)

    runner.run = run_on_a_small_card
    cramped = Transformer(model_folder(MODEL), runner)
    assert_alike(cramped.encode(PASSAGES), on_torch.encode(PASSAGES), 0.9999)
    assert runner.batch_size == 2
    room = 0
    with pytest.raises(IndexerError, match="no memory"):
        list(cramped.encode(PASSAGES))


def test_a_summary_is_the_same_from_a_batch_as_from_its_words_vectors(on_torch):
    for passage, summary in zip(PASSAGES, on_torch.summarise(PASSAGES), strict=True):
        (vectors,) = on_torch.encode([passage[: len(summary.lengths)]])
        direction, units = unit(vectors.sum(0)), unit(vectors)
        expected = (
            np.linalg.norm(vectors, axis=1),
            vectors @ direction,
            (units[1:] * units[:-1]).sum(1),
            direction,
        )
        for ours, theirs in zip(summary, expected, strict=True):
            assert ours == pytest.approx(theirs, abs=1e-3)


@pytest.mark.parametrize("method", ["default", "midpoint"])
def test_cpu_processes_share_one_gpu_process(on_torch, articles, monkeypatch, method):
    """Without a GPU, that process runs PyTorch on the CPU."""

    def keys(extractor):
        return [{k.key for k in found} for found in extractor.extract_many(articles[:20])]

    monkeypatch.setitem(extractor_module.BATCH_DOCUMENTS, "contextual", 4)
    alone = Extractor(method=method, encoder="contextual", device="cpu")
    alone.stages.main.encoder = on_torch
    monkeypatch.setattr(devices, "cuda_obstacle", lambda: None)
    others = set(multiprocessing.active_children())
    with Extractor(method=method, encoder="contextual", device="cuda", jobs=2) as shared:
        expected = keys(alone)
        assert sum(a == b for a, b in zip(keys(shared), expected, strict=True)) >= 18
        children = set(multiprocessing.active_children()) - others
        [driver] = (c for c in children if "libtorch" in str(psutil.Process(c.pid).memory_maps()))
        assert len(children) == 3
        driver.kill()
        assert sum(a == b for a, b in zip(keys(shared), expected, strict=True)) >= 18
    assert set(multiprocessing.active_children()) <= others


def test_cuda_without_a_gpu_is_refused():
    if devices.resolve("auto") == "cuda":
        pytest.skip("this machine has a GPU")
    with pytest.raises(IndexerError, match="choose the device cpu"):
        Extractor(encoder="contextual", device="cuda")


@needs_data
def test_elmo_matches_the_original(torch):
    h5py = pytest.importorskip("h5py")
    folder = SHARED / "data/elmo"
    elmo = load_encoder("elmo", str(folder), "cpu")
    for number, sentences in enumerate(json.loads((folder / "sentences.json").read_text())):
        state = {}  # The original carries it from each sentence to the next.
        with h5py.File(folder / f"lm_embeddings_{number}.hdf5") as reference:
            for place, sentence in enumerate(sentences):
                (layers,) = elmo.layers([sentence.split()], state)
                expected = np.hstack(reference[str(place)][()])
                assert layers[-1].numpy() == pytest.approx(expected, abs=1e-5)

    together = elmo.layers(PASSAGES, {})
    assert torch.allclose(together[0], elmo.layers(PASSAGES[:1], {})[0], atol=1e-5)
    for method in ("default", "midpoint", "sifrank"):
        extractor = Extractor(method=method, encoder="elmo", model=str(folder), device="cpu")
        assert extractor.extract("We fit solar panels.")[0].key == "solar panel"
