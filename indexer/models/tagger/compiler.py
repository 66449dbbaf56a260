"""Compile a spaCy model's tagger into the files that `network` runs, once per machine."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from indexer.core.arrays import Floats
from indexer.core.errors import IndexerError
from indexer.models import runtime
from indexer.models.spacy_models import load_spacy_model

FEATURES = ["NORM", "PREFIX", "SUFFIX", "SHAPE", "SPACY", "IS_SPACE"]

# A residual maxout layer over each word and its two neighbours. It drops the first and last row.
LAYER = """
    left{i} = Slice(x{i}, zero, minus_two, zero)
    middle{i} = Slice(x{i}, one, minus_one, zero)
    right{i} = Slice(x{i}, two, end, zero)
    window{i} = Concat<axis = 1>(left{i}, middle{i}, right{i})
    product{i} = MatMul(window{i}, weights{i})
    pieces{i} = Add(product{i}, bias{i})
    a{i}, b{i}, c{i} = Split<axis = 1, num_outputs = 3>(pieces{i})
    best{i} = Max(a{i}, b{i}, c{i})
    normal{i} = LayerNormalization<epsilon = 1e-8>(best{i}, gain{i}, shift{i})
    x{j} = Add(middle{i}, normal{i})
"""
NETWORK = """
tagger (float[padded, {width}] x0) => (float[words, {letters}] chances)
<int64[1] zero = {{0}}, int64[1] one = {{1}}, int64[1] two = {{2}}, int64[1] end = {{999999999}},
 int64[1] minus_one = {{-1}}, int64[1] minus_two = {{-2}}>
{{
    {layers}
    scores = Gemm(x{depth}, label_weights, label_bias)
    by_label = Softmax(scores)
    chances = Gemm(by_label, label_letters)
}}
"""


def compile_tagger(spacy_model: str, letter: Callable[[str], str], folder: Path) -> None:
    from spacy.symbols import IDS

    nlp: Any = load_spacy_model(
        spacy_model, exclude=["parser", "ner", "lemmatizer", "attribute_ruler"]
    )
    embed, encode = nlp.get_pipe("tok2vec").model.layers
    if [node.attrs["columns"] for node in nodes(embed, "extract_features")] != [FEATURES]:
        raise IndexerError(f"The installed {spacy_model} is not 3.8: upgrade or remove it.")
    tagger = nlp.get_pipe("morphologizer" if nlp.has_pipe("morphologizer") else "tagger")
    label_letters = [letter(label) for label in tagger.labels]
    write_first_layer(embed, nlp.vocab.vectors, folder)
    write_network(encode, tagger, label_letters, folder)
    norms = nlp.vocab.lookups.get_table("lexeme_norm", {})
    description = {
        "letters": "".join(sorted(set(label_letters))),
        "tables": [(n.attrs["seed"], n.get_dim("nV")) for n in nodes(embed, "hashembed")],
        "norms": dict(norms),
        "symbols": {name: int(number) for name, number in IDS.items()},
    }
    (folder / "tagger.json").write_text(json.dumps(description))


def write_first_layer(embed: Any, vectors: Any, folder: Path) -> None:
    """Multiply every embedding row by its share of the first layer, which is then a sum of rows."""
    (maxout,), (norm,) = nodes(embed, "maxout"), nodes(embed, "layernorm")
    tables = [node.get_param("E") for node in nodes(embed, "hashembed")]
    tables += [vectors.data @ node.get_param("W").T for node in nodes(embed, "static_vectors")]
    weights, bias = flattened(maxout)
    shares = np.split(weights, len(tables))
    rows = [table @ share for table, share in zip(tables, shares, strict=True)]
    np.save(folder / "rows.npy", np.vstack([*rows, np.zeros_like(bias)]))
    words = sorted(vectors.key2row)
    np.savez(
        folder / "first.npz",
        bias=bias,
        gain=norm.get_param("G"),
        shift=norm.get_param("b"),
        vector_ids=np.array(words, np.uint64),
        vector_rows=np.array([vectors.key2row[word] for word in words], np.int32),
    )


def write_network(encode: Any, tagger: Any, label_letters: list[str], folder: Path) -> None:
    letters = sorted(set(label_letters))
    (softmax,) = nodes(tagger.model, "softmax")
    weights = {
        "label_weights": softmax.get_param("W").T,
        "label_bias": softmax.get_param("b"),
        "label_letters": np.array(
            [[letter == each for each in letters] for letter in label_letters], np.float32
        ),
    }
    layers = list(zip(nodes(encode, "maxout"), nodes(encode, "layernorm"), strict=True))
    for i, (maxout, norm) in enumerate(layers):
        weights[f"weights{i}"], weights[f"bias{i}"] = flattened(maxout)
        weights[f"gain{i}"], weights[f"shift{i}"] = norm.get_param("G"), norm.get_param("b")
    graph = NETWORK.format(
        width=softmax.get_dim("nI"),
        letters=len(letters),
        depth=len(layers),
        layers="".join(LAYER.format(i=i, j=i + 1) for i in range(len(layers))),
    )
    runtime.save(graph, weights, folder / "float.onnx")
    runtime.quantise(folder / "float.onnx", folder / "int8.onnx")


def flattened(maxout: Any) -> tuple[Floats, Floats]:
    """A maxout layer's weights and bias, with its three pieces side by side."""
    weights = maxout.get_param("W")
    return weights.T.reshape(weights.shape[2], -1), maxout.get_param("b").T.ravel()


def nodes(model: Any, name: str) -> list[Any]:
    return [node for node in model.walk(order="dfs_pre") if node.name == name]
