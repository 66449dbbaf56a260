"""Key2Vec's phrase vectors: fastText, trained on a corpus in which each phrase is one token."""

import functools
import struct
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import fasttext
import numpy as np

from indexer.core.arrays import Floats
from indexer.core.documents import Document
from indexer.core.errors import IndexerError
from indexer.core.pool import ProcessPool, cores
from indexer.extraction.papers.chunks import chunks_and_entities
from indexer.extraction.pipeline import text_reader
from indexer.text.cleaning import clean
from indexer.text.languages import Language
from indexer.text.tagged import Texts

BUCKETS = 200_000
HEADER = struct.Struct("<8xi28xi24xi")
"""Where a fastText file gives its dimensions, its buckets and its number of words."""


def train(
    documents: Iterable[Document],
    language: Language,
    target: Path,
    *,
    dimensions: int,
    epochs: int,
) -> int:
    """Save vectors in fastText's own format, and return how many words and phrases they cover."""
    reader = text_reader(language)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        corpus, saved = Path(scratch, "corpus.txt"), Path(scratch, "vectors.bin")
        with corpus.open("w", encoding="utf-8") as lines:
            for document in documents:
                print(*tokens(reader.read([clean(document)]), language), file=lines)
        with ProcessPool() as pool:  # Training cannot be interrupted, but its process can be ended.
            size = pool.call(_train, corpus, saved, dimensions, epochs)
        saved.replace(target)
    return size


def _train(corpus: Path, saved: Path, dimensions: int, epochs: int) -> int:
    settings = {"dim": dimensions, "epoch": epochs, "minCount": 2, "bucket": BUCKETS}
    try:
        model = fasttext.train_unsupervised(str(corpus), **settings, thread=cores(), verbose=0)
        size = len(set(model.words) - {fasttext.EOS})
    except ValueError:  # Its vocabulary is empty.
        size = 0
    if not size:
        raise IndexerError("No word occurs twice in this corpus: give more text.")
    model.save_model(str(saved))
    return size


def tokens(text: Texts, language: Language) -> Iterator[str]:
    phrase_ends = dict(zip(*chunks_and_entities(text, language), strict=True))  # Longest by start.
    place = 0
    while place < len(text.keys):
        end = phrase_ends.get(place, place + 1)
        if text.tags[place] in "NPJWDGMV":
            yield token(text.key(place, end))
        place = end


def token(key: str) -> str:
    return key.replace(" ", "_")


@functools.lru_cache(1)
def load_vectors(path: str) -> Callable[[list[str]], Floats]:
    """A function from keys to vectors. Unseen phrases get theirs from character n-grams."""
    try:
        _require_whole(Path(path))
        model = fasttext.load_model(path)
    except (OSError, ValueError, struct.error) as error:
        raise IndexerError(
            f"Cannot read the phrase vectors {path} ({error}). Make them with train-phrases."
        ) from error
    # A vector is the mean of its token's rows. The library's own has lost its length.
    rows = model.get_input_matrix()
    return lambda keys: np.array([rows[model.get_subwords(token(key))[1]].mean(0) for key in keys])


def _require_whole(file: Path) -> None:
    """Given a file that was cut short, fastText would hang or load zeros."""
    with file.open("rb") as stream:
        dimensions, buckets, words = HEADER.unpack(stream.read(HEADER.size))
    if file.stat().st_size < 4 * dimensions * (buckets + 2 * words):
        raise ValueError("it is cut short, or not in fastText's format")
