"""Key2Vec's phrase vectors: fastText, trained on a corpus in which each phrase is one token."""

import functools
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from indexer.core.arrays import Floats
from indexer.core.documents import Document
from indexer.core.errors import IndexerError, require_extra
from indexer.core.pool import cores
from indexer.extraction.papers.chunks import chunks_and_entities
from indexer.extraction.pipeline import text_reader
from indexer.text.cleaning import clean
from indexer.text.languages import Language
from indexer.text.tagged import Texts

BUCKETS = 200_000


def train(
    documents: Iterable[Document],
    language: Language,
    target: Path,
    *,
    dimensions: int,
    epochs: int,
) -> int:
    """Save vectors in fastText's own format, and return how many words and phrases they cover."""
    require_extra("key2vec", "gensim", "Training phrase vectors")
    from gensim.models.fasttext import FastText, save_facebook_model

    reader = text_reader(language)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        corpus, saved = Path(scratch, "corpus.txt"), Path(scratch, "vectors.bin")
        with corpus.open("w", encoding="utf-8") as lines:
            for document in documents:
                print(*tokens(reader.read([clean(document)]), language), file=lines)
        model = FastText(
            vector_size=dimensions, sg=1, window=5, min_count=2, bucket=BUCKETS, workers=cores()
        )
        model.build_vocab(corpus_file=str(corpus))
        if not len(model.wv):
            raise IndexerError("No word occurs twice in this corpus: give more text.")
        model.train(corpus_file=str(corpus), total_words=model.corpus_total_words, epochs=epochs)
        save_facebook_model(model, str(saved))
        saved.replace(target)
    return len(model.wv)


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
    require_extra("key2vec", "gensim", "Reading phrase vectors")
    from gensim.models.fasttext import load_facebook_vectors

    try:
        with Path(path).open("rb"):  # Given a URL, gensim would fetch it.
            vectors = load_facebook_vectors(str(Path(path).resolve()))
    except Exception as error:  # gensim raises many types of error for a wrong file.
        raise IndexerError(
            f"Cannot read the phrase vectors {path} ({error}). Make them with train-phrases."
        ) from error
    return lambda keys: np.array([vectors[token(key)] for key in keys])
