"""Teach a window network to tag as a spaCy model does, with no corpus.

The network keeps the model's first layer, and replaces the other four. It learns from words drawn
at random, at their usual frequencies, with the model's tags for them. Such text means nothing, but
it shows what the model makes of each word beside each kind of neighbour.

Every machine must arrive at the same network. In 32 bits, training magnifies the rounding in which
processors differ until one tag in seventy does. So it runs here in 64 bits, and not in spaCy.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import softmax

from indexer.core.arrays import Floats, Ints
from indexer.models.spacy_models import load_spacy_model
from indexer.models.tagger.embedding import Embedding, maxout, maxout_layers, nodes, write_embedding
from indexer.models.tagger.window import HIDDEN, LETTERS, REACH, WINDOW, Layer, in_8_bits, quantised

WORDS = 200 * 1024
ZIPF_OFFSET = 2.7
"""A word's frequency is inversely proportional to its rank plus this."""
UNKNOWN = 0.02
"""The share of words that are made up, as a real text has words that the model lacks."""
EPOCHS, BATCH, RATE = 3, 512, 0.008
END_OF_TEXT = "</s>"


def distil(spacy_model: str, letter: Callable[[str], str], folder: Path) -> None:
    nlp = load_spacy_model(spacy_model, exclude=["parser", "ner", "lemmatizer", "attribute_ruler"])
    write_embedding(nlp, folder)
    random = np.random.default_rng(0)
    words, rows = random_text(nlp, random)
    integers, unit = in_8_bits(Embedding(folder)(words))
    embedded = integers * unit
    embedded[0] = 0
    hidden, output = train(embedded, rows, teachers_chances(nlp, embedded, rows, letter), random)
    np.savez(folder / "network.npz", unit=unit, **quantised(hidden, output, embedded, unit))


def random_text(nlp: Any, random: np.random.Generator) -> tuple[list[str], Ints]:
    """The distinct words, of which the first parts two texts, and each word's place among them."""
    known = list(nlp.vocab.vectors.key2row)  # Commonest first.
    zipf = 1 / (np.arange(len(known)) + ZIPF_OFFSET)
    ranks = random.choice(len(known), WORDS, p=zipf / zipf.sum())
    text = [nlp.vocab.strings[known[rank]] for rank in ranks.tolist()]
    for place in np.flatnonzero(random.random(WORDS) < UNKNOWN).tolist():
        start, end = (nlp.vocab.strings[known[rank]] for rank in random.integers(1000, 50_000, 2))
        text[place] = start[:4] + end.lower()
    places = {END_OF_TEXT: 0}
    rows = np.array([places.setdefault(word, len(places)) for word in text])
    return list(places), rows


def teachers_chances(
    nlp: Any, embedded: Floats, rows: Ints, letter: Callable[[str], str]
) -> Floats:
    """The model's probabilities for the words `embedded[rows]`, shaped (word, letter)."""
    layers = maxout_layers(nlp.get_pipe("tok2vec").model.layers[1])
    tagger = nlp.get_pipe("morphologizer" if nlp.has_pipe("morphologizer") else "tagger")
    [last] = nodes(tagger.model, "softmax")
    to_letters = np.array([[letter(label) == each for each in LETTERS] for label in tagger.labels])
    padded, chances = np.pad(rows, len(layers)), []
    for start in range(0, len(rows), BATCH):
        state = embedded[padded[start : start + BATCH + 2 * len(layers)]]
        for weights, bias, gain, shift in layers:  # Each drops the first and the last word.
            windows = np.hstack([state[:-2], state[1:-1], state[2:]])
            state = state[1:-1] + maxout(windows @ weights + bias, gain, shift)
        by_label = softmax(state @ last.get_param("W").T + last.get_param("b"), axis=1)
        chances.append(by_label @ to_letters)
    return np.vstack(chances)


def train(
    embedded: Floats, rows: Ints, chances: Floats, random: np.random.Generator
) -> tuple[Layer, Layer]:
    """Minimise the cross-entropy with `chances`, by Adam at a rate that falls to zero."""
    windows = sliding_window_view(np.pad(rows, REACH), WINDOW)
    hidden, output = (
        Layer(random.normal(0, inputs**-0.5, (inputs, outputs)), np.zeros(outputs))
        for inputs, outputs in ((WINDOW * embedded.shape[1], HIDDEN), (HIDDEN, len(LETTERS)))
    )
    parameters = (*hidden, *output)
    squares = [np.zeros_like(each) for each in parameters]
    means = [np.zeros_like(each) for each in parameters]
    batches = np.vstack([random.permutation(WORDS).reshape(-1, BATCH) for _ in range(EPOCHS)])
    for step, batch in enumerate(batches, 1):
        inputs = embedded[windows[batch]].reshape(BATCH, -1)
        active = np.maximum(inputs @ hidden.weights + hidden.bias, 0)
        errors = softmax(active @ output.weights + output.bias, axis=1) - chances[batch]
        blame = errors @ output.weights.T * (active > 0)
        gradients = inputs.T @ blame, blame.sum(0), active.T @ errors, errors.sum(0)
        rate = RATE * (1 - step / len(batches))
        for parameter, gradient, mean, square in zip(
            parameters, gradients, means, squares, strict=True
        ):
            mean += (gradient - mean) / 10
            square += (gradient**2 - square) / min(step, 1000)
            parameter -= rate * mean / (np.sqrt(square) + 1e-3)
    return hidden, output
