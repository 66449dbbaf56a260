"""Pseudo-relevance feedback: a relevance model (Lavrenko and Croft, 2001) over keyphrases."""

from collections import Counter
from collections.abc import Iterable, Sequence

from indexer.documents import Keyphrase
from indexer.search.collection import Collection
from indexer.search.words import content_words

DOCUMENTS = 5
WORDS = 20


def word_weights(
    collection: Collection, best: Iterable[tuple[float, Sequence[Keyphrase]]], *, total: float
) -> dict[str, float]:
    """The words that matter most to the `best` (score, keyphrases) hits, summing to `total`."""
    weights: Counter[str] = Counter()
    for score, keyphrases in best:
        for each in keyphrases:
            for word in content_words(each.phrase, collection):
                weights[word] += score * each.score
    top = weights.most_common(WORDS)
    whole = sum(weight for _, weight in top)
    return {word: total * weight / whole for word, weight in top if weight}
