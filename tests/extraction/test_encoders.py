import json
import shutil

import numpy as np
import pytest

from indexer import Extractor, IndexerError
from indexer.core.arrays import unit
from indexer.extraction import extractor as extractor_module
from indexer.models import devices
from indexer.models.encoders import load_encoder
from indexer.models.encoders.pieces import Splitter
from indexer.models.encoders.pytorch import TorchRunner
from indexer.models.encoders.transformer import Transformer
from indexer.models.hub import model_folder
from indexer.text.languages import LANGUAGES
from tests.shared_data import SHARED, needs_data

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
    assert next(load_encoder("static", str(tmp_path), "cpu").encode(PASSAGES)).shape == (5, 32)


def test_running_out_of_memory_halves_the_batch(on_torch, torch):
    runner = TorchRunner(model_folder(MODEL), "cpu")
    run, room = runner.run, 2

    def run_on_a_small_card(windows):
        if len(windows) > room:
            raise torch.OutOfMemoryError
        return run(windows)

    runner.run = run_on_a_small_card
    cramped = Transformer(model_folder(MODEL), runner)
    assert_alike(cramped.encode(PASSAGES), on_torch.encode(PASSAGES), 0.9999)
    assert runner.batch_size == 2
    room = 0
    with pytest.raises(IndexerError, match="no memory"):
        list(cramped.encode(PASSAGES))


def test_cpu_processes_feed_one_encoder(on_torch, articles, monkeypatch):
    """The GPU's arrangement, with PyTorch on the CPU in the GPU's place."""
    monkeypatch.setattr(extractor_module, "BATCH_DOCUMENTS", 2)
    alone = Extractor(encoder="contextual", device="cpu")
    with Extractor(encoder="contextual", device="cpu", jobs=2) as fed:
        fed.device = "cuda"
        fed.stages.encoder = alone.stages.encoder = on_torch
        results = [[k.key for k in found] for found in fed.extract_many(articles[:30])]
        assert fed.pool is not None
    assert results == [[k.key for k in found] for found in alone.extract_many(articles[:30])]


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
