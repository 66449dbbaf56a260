"""The form in which the literature compares an extracted phrase with a labelled one."""

import functools

from nltk.stem.porter import PorterStemmer

from indexer.text.characters import normal_form

stem = functools.lru_cache(100_000)(PorterStemmer().stem)


def stemmed(phrase: str) -> str:
    words = normal_form("NFC", phrase).replace("’", "'").lower().split()
    return " ".join(map(stem, words))
