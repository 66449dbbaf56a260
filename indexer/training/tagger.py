"""Distil spaCy's tagger for a language, and write models/tagger/LANGUAGE.npz.

    python -m indexer.training.tagger FILE... [--language en]

Any text will do, as spaCy supplies the labels. It needs PyTorch, and takes a few minutes.
"""

import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import typer
from scipy.special import softmax
from spacy.tokens import Doc
from torch import Tensor, nn

from indexer.core.arrays import Floats, Ints
from indexer.core.batching import batched
from indexer.models.spacy_models import load_spacy_model
from indexer.models.tagger import bundled
from indexer.models.tagger.bundled import WORD_FEATURES
from indexer.models.tagger.shapes import STAND_INS
from indexer.models.tagger.window import HIDDEN, LETTERS, REACH, WINDOW, Layer, in_8_bits, quantised
from indexer.reading import documents, read
from indexer.text import tokens
from indexer.text.cleaning import clean
from indexer.text.languages import LANGUAGES, Language
from indexer.text.mending import mend
from indexer.text.tags import letter

WIDTH = 32
PASSAGE, BATCH, EPOCHS = 400, 4096, 8
WORD_DROPOUT = 0.12
"""The share of words that are shown by their affixes alone, as unseen words will be."""
RECASED = ((str.lower, 0.10), (str.upper, 0.04))
"""How passages are recased after they have been labelled, and what share of them."""
HELD_OUT = 100_000


class TaggedCorpus(NamedTuple):
    words: list[str]
    """The distinct words. The first is the padding between passages."""
    rows: Ints
    chances: Floats
    """The teacher's probabilities, shaped (word in the corpus, letter)."""


def passages(files: list[Path], language: Language) -> Iterator[list[str]]:
    for _, document in documents(read(files)):
        text, title = clean(document)
        prose = mend(f"{title}\n{text}".strip(), language)
        yield from batched(tokens.split(prose, language), max_count=PASSAGE)


def label(texts: list[list[str]], language: Language) -> TaggedCorpus:
    nlp = load_spacy_model(language.spacy_model, exclude=["parser", "ner", "lemmatizer"])
    encoder: Any = nlp.get_pipe("tok2vec")
    tagger: Any = nlp.get_pipe("tagger")
    to_letters = np.array([[letter(tag) == each for each in LETTERS] for tag in tagger.labels])
    numbers, chance = {"": 0}, random.Random(0)
    rows: list[int] = []
    chances = []
    for batch in batched(texts, max_count=32):
        bare = [[word.rstrip(" ") for word in words] for words in batch]
        docs = [
            Doc(
                nlp.vocab,
                [STAND_INS.get(w, w) for w in each],
                [w.endswith((" ", "\n")) for w in words],
            )
            for each, words in zip(bare, batch, strict=True)
        ]
        for words, logits in zip(bare, tagger.model.predict(list(encoder.pipe(docs))), strict=True):
            recase = next((how for how, share in RECASED if chance.random() < share), str)
            rows += [numbers.setdefault(recase(word), len(numbers)) for word in words] + [0] * REACH
            chances += [softmax(logits, axis=1) @ to_letters, np.zeros((REACH, len(LETTERS)))]
    return TaggedCorpus(list(numbers), np.array(rows), np.vstack(chances, dtype=np.float32))


class Student(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.table = nn.EmbeddingBag(bundled.WORD_ROWS + bundled.PART_ROWS, WIDTH, mode="sum")
        nn.init.normal_(self.table.weight, std=0.01)
        self.hidden = nn.Linear(WINDOW * WIDTH, HIDDEN)
        self.output = nn.Linear(HIDDEN, len(LETTERS))

    def forward(self, features: Tensor, is_word: Tensor) -> Tensor:
        """Logits for a run of words, less the first and last `REACH`."""
        kept = is_word[:, None].float().repeat(1, features.shape[1])
        if self.training:
            kept[:, :WORD_FEATURES] *= torch.rand(len(kept), 1) > WORD_DROPOUT
        embedded = self.table(features, per_sample_weights=kept)
        windows = embedded.unfold(0, WINDOW, 1).transpose(1, 2).flatten(1)
        logits: Tensor = self.output(self.hidden(windows).relu())
        return logits


def train(corpus: TaggedCorpus) -> Student:
    torch.manual_seed(0)
    student, features = Student(), torch.from_numpy(bundled.features(corpus.words))
    rows, chances = torch.from_numpy(corpus.rows), torch.from_numpy(corpus.chances)
    starts = torch.arange(HELD_OUT, len(rows) - BATCH, BATCH)
    optimiser = torch.optim.AdamW(student.parameters(), weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 0.01, EPOCHS * len(starts), pct_start=0.05
    )
    for _ in range(EPOCHS):
        for start in starts[torch.randperm(len(starts))].tolist():
            run = rows[start : start + BATCH]
            wanted = chances[start + REACH : start + BATCH - REACH]
            loss = nn.functional.cross_entropy(student(features[run], run > 0), wanted)
            optimiser.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            schedule.step()
    return student


def stored_form(student: Student, words: list[str]) -> dict[str, Any]:
    weights = {name: value.numpy() for name, value in student.state_dict().items()}
    hidden, output = (
        Layer(weights[f"{name}.weight"].T, weights[f"{name}.bias"]) for name in ("hidden", "output")
    )
    table, unit = in_8_bits(weights["table.weight"])
    embedded = weights["table.weight"][bundled.features(words)].sum(1)
    return {"table": table, **quantised(hidden, output, embedded, unit)}


def agreement(corpus: TaggedCorpus, language: str) -> float:
    """The share of held-out words on which the saved tagger agrees with its teacher."""
    tagger, rows = bundled.BundledTagger(language), corpus.rows[:HELD_OUT]
    prepared = tagger.prepare(tagger.embed(corpus.words))
    prepared[0] = 0
    ours = tagger.tag(prepared, rows)
    ours[ours == ord("M")] = ord("V")
    return float((ours == tagger.letters[corpus.chances[:HELD_OUT].argmax(1)])[rows > 0].mean())


def main(files: list[Path], language: str = "en") -> None:
    texts = list(passages(files, LANGUAGES[language]))
    random.Random(0).shuffle(texts)
    corpus = label(texts, LANGUAGES[language])
    weights = stored_form(train(corpus), corpus.words)
    np.savez_compressed(Path(bundled.__file__).with_name(f"{language}.npz"), **weights)
    print(f"{len(corpus.rows):,} words. Agreement when held out: {agreement(corpus, language):.2%}")


if __name__ == "__main__":
    typer.run(main)
