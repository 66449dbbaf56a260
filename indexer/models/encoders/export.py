"""Make an 8-bit ONNX file of a Hugging Face encoder, once."""

import json
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from indexer.core.home import built_once
from indexer.models import runtime
from indexer.models.encoders.pytorch import load_model
from indexer.models.hub import derived_folder, onnx_file

# BERT's graph is written here, so that the default models need no PyTorch and get fused attention.
BERT_LAYER = """
    fused{i} = MatMul(x{i}, qkv{i})
    biased{i} = Add(fused{i}, qkv_bias{i})
    q{i}, k{i}, v{i} = Split<axis = 2, num_outputs = 3>(biased{i})
    attended{i} = com.microsoft.MultiHeadAttention<num_heads = {heads}>(q{i}, k{i}, v{i})
    m{i} = MatMul(attended{i}, mix{i})
    mixed{i} = Add(m{i}, mix_bias{i})
    s{i} = Add(mixed{i}, x{i})
    y{i} = LayerNormalization<epsilon = {epsilon:e}>(s{i}, mix_gain{i}, mix_shift{i})
    w{i} = MatMul(y{i}, up{i})
    wide{i} = Add(w{i}, up_bias{i})
    active{i} = Gelu<approximate = "tanh">(wide{i})
    n{i} = MatMul(active{i}, down{i})
    narrow{i} = Add(n{i}, down_bias{i})
    t{i} = Add(narrow{i}, y{i})
    x{j} = LayerNormalization<epsilon = {epsilon:e}>(t{i}, down_gain{i}, down_shift{i})
"""
BERT = """
bert (int64[batch, pieces] input_ids) => (float[batch, pieces, width] x{depth})
<int64[1] zero = {{0}}>
{{
    length = Shape<start = 1>(input_ids)
    stored = Gather(piece_table, input_ids)
    identities = Cast<to = 1>(stored)
    places = Slice(place_table, zero, length, zero)
    summed = Add(identities, places)
    x0 = LayerNormalization<epsilon = {epsilon:e}>(summed, gain, shift)
    {layers}
}}
"""


def int8_model(folder: Path) -> Path:
    def build(target: Path) -> None:
        with tempfile.TemporaryDirectory(dir=target) as scratch:
            runtime.quantise(float_model(folder, Path(scratch, "f.onnx")), target / "model.onnx")

    return built_once(derived_folder(folder, "int8-1"), build) / "model.onnx"


def float_model(folder: Path, scratch: Path) -> Path:
    config = json.loads((folder / "config.json").read_text())
    is_plain_bert = (
        (config.get("model_type"), config.get("hidden_act")) == ("bert", "gelu")
        and config.get("position_embedding_type", "absolute") == "absolute"
        and "bfloat16" not in config.values()
    )
    if is_plain_bert and (folder / "model.safetensors").exists():
        write_bert(folder, config, scratch)
    elif published := onnx_file(folder):
        return published
    else:
        trace(folder, scratch)
    return scratch


def write_bert(folder: Path, config: dict[str, Any], path: Path) -> None:
    from safetensors.numpy import load_file

    stored = {
        name.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): tensor
        for name, tensor in load_file(folder / "model.safetensors").items()
    }

    def get(name: str) -> Any:
        return stored[name].astype(np.float32)

    weights = {
        "piece_table": get("embeddings.word_embeddings.weight").astype(np.float16),
        "place_table": get("embeddings.position_embeddings.weight")
        + get("embeddings.token_type_embeddings.weight")[0],
        "gain": get("embeddings.LayerNorm.weight"),
        "shift": get("embeddings.LayerNorm.bias"),
    }
    depth, epsilon = config["num_hidden_layers"], config.get("layer_norm_eps", 1e-12)
    for i in range(depth):
        layer = f"encoder.layer.{i}"
        qkv = [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
        weights[f"qkv{i}"] = np.vstack([get(f"{part}.weight") for part in qkv]).T
        weights[f"qkv_bias{i}"] = np.hstack([get(f"{part}.bias") for part in qkv])
        for ours, part in (("mix", "attention.output"), ("up", "intermediate"), ("down", "output")):
            weights[f"{ours}{i}"] = get(f"{layer}.{part}.dense.weight").T
            weights[f"{ours}_bias{i}"] = get(f"{layer}.{part}.dense.bias")
            if ours != "up":
                weights[f"{ours}_gain{i}"] = get(f"{layer}.{part}.LayerNorm.weight")
                weights[f"{ours}_shift{i}"] = get(f"{layer}.{part}.LayerNorm.bias")
    heads = config["num_attention_heads"]
    layers = (BERT_LAYER.format(i=i, j=i + 1, heads=heads, epsilon=epsilon) for i in range(depth))
    runtime.save(BERT.format(depth=depth, epsilon=epsilon, layers="".join(layers)), weights, path)


def trace(folder: Path, path: Path) -> None:
    model = load_model(folder)
    import torch

    class LastLayer(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, input_ids: torch.Tensor) -> Any:
            return self.model(input_ids=input_ids)[0]

    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            LastLayer().eval(),
            (torch.full((2, 9), 100),),
            path,
            input_names=["input_ids"],
            dynamic_axes={"input_ids": {0: "batch", 1: "pieces"}},
            dynamo=False,
        )
