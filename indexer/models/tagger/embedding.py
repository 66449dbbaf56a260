"""The first layer of a spaCy tagger, which depends on the word alone, run without spaCy."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from indexer.core.arrays import Floats, find
from indexer.core.errors import IndexerError
from indexer.models.tagger.hashing import Wide, four_keys, sorted_pairs, string_ids
from indexer.models.tagger.shapes import STAND_INS, shape

FEATURES = ["NORM", "PREFIX", "SUFFIX", "SHAPE", "SPACY", "IS_SPACE"]


class MaxoutLayer(NamedTuple):
    weights: Floats
    """Shaped (input, piece × unit)."""
    bias: Floats
    gain: Floats
    shift: Floats


class Embedding:
    """Reads what `write_embedding` has written."""

    def __init__(self, folder: Path) -> None:
        self.rows = np.asarray(np.load(folder / "rows.npy", mmap_mode="r"))
        self.vector_ids, self.vector_rows = np.asarray(
            np.load(folder / "vectors.npy", mmap_mode="r")
        )
        with np.load(folder / "embedding.npz") as stored:
            self.gain, self.shift, bias = stored["gain"], stored["shift"], stored["bias"]
            self.seeds, self.sizes = stored["tables"].T
            self.special_ids, self.symbols = stored["symbols"]
            self.irregular_ids, self.norms = stored["norms"]
        self.starts = self.sizes.cumsum() - self.sizes
        # The two white-space features have only two states: followed by a space, or not.
        self.spacing = bias + self._summed_rows(np.array([[0, 0], [1, 0]], np.uint64), slice(4, 6))

    def __call__(self, words: list[str]) -> Floats:
        """A row for each word. A space is taken to follow each word but an elided one."""
        words = [STAND_INS.get(word, word) for word in words]
        strings = [part for w in words for part in (w, w.lower(), w[0], w[-3:], shape(w))]
        ids = string_ids(strings)
        _replace(ids, ids, self.special_ids, self.symbols)
        own, features = np.hsplit(ids.reshape(len(words), -1), [1])
        _replace(features[:, 0], own[:, 0], self.irregular_ids, self.norms)
        summed = self._summed_rows(features, slice(4))
        summed += self.spacing[[int(not word.endswith("'")) for word in words]]
        with_vector, places = find(self.vector_ids, own[:, 0])
        summed[with_vector] += self.rows[self.sizes.sum() + self.vector_rows[places]]
        return maxout(summed, self.gain, self.shift)

    def _summed_rows(self, ids: Wide, tables: slice) -> Floats:
        """For each row of feature ids, the sum of four rows from each feature's table."""
        keys = four_keys(ids, self.seeds[tables]) % self.sizes[tables, None]
        rows = (keys + self.starts[tables, None]).reshape(len(ids), -1).astype(np.intp)
        total: Floats = self.rows[rows[:, 0]]
        for column in rows.T[1:]:
            total += self.rows[column]
        return total


def write_embedding(nlp: Any, folder: Path) -> None:
    """Multiply every embedding row by its share of the first layer, which is then a sum of rows."""
    from spacy.symbols import IDS

    embed, vocab = nlp.get_pipe("tok2vec").model.layers[0], nlp.vocab
    if [node.attrs["columns"] for node in nodes(embed, "extract_features")] != [FEATURES]:
        name = f"{nlp.lang}_{nlp.meta['name']}"
        raise IndexerError(f"The installed {name} is not 3.8: upgrade or remove it.")
    [first], hashed = maxout_layers(embed), nodes(embed, "hashembed")
    vectors = vocab.vectors.data.astype(np.float64)
    tables = [node.get_param("E") for node in hashed]
    tables += [vectors @ node.get_param("W").T for node in nodes(embed, "static_vectors")]
    shares = np.split(first.weights, len(tables))
    rows = [table @ share for table, share in zip(tables, shares, strict=True)]
    np.save(folder / "rows.npy", np.vstack(rows, dtype=np.float32))
    np.save(folder / "vectors.npy", sorted_pairs(vocab.vectors.key2row.items()))
    norms = vocab.lookups.get_table("lexeme_norm", {})
    np.savez(
        folder / "embedding.npz",
        bias=first.bias,
        gain=first.gain,
        shift=first.shift,
        tables=np.array([(node.attrs["seed"], node.get_dim("nV")) for node in hashed], np.uint64),
        symbols=sorted_pairs(
            zip(string_ids(list(IDS)).tolist(), map(int, IDS.values()), strict=True)
        ),
        norms=sorted_pairs((id, vocab.strings.add(text)) for id, text in norms.items()),
    )


def maxout_layers(model: Any) -> list[MaxoutLayer]:
    return [
        MaxoutLayer(
            node.get_param("W").T.reshape(node.get_dim("nI"), -1).astype(np.float64),
            node.get_param("b").T.ravel(),
            norm.get_param("G"),
            norm.get_param("b"),
        )
        for node, norm in zip(nodes(model, "maxout"), nodes(model, "layernorm"), strict=True)
    ]


def maxout(pieces: Floats, gain: Floats, shift: Floats) -> Floats:
    """Take the largest of each unit's three pieces, and normalise each row."""
    best: Floats = pieces.reshape(len(pieces), 3, -1).max(1)
    best -= best.mean(1, keepdims=True)
    best /= np.sqrt((best * best).mean(1, keepdims=True) + 1e-8)
    return best * gain + shift


def nodes(model: Any, name: str) -> list[Any]:
    return [node for node in model.walk(order="dfs_pre") if node.name == name]


def _replace(values: Wide, ids: Wide, listed: Wide, replacements: Wide) -> None:
    """In place, replace the values whose ids are listed."""
    found, places = find(listed, ids)
    values[found] = replacements[places]
