"""The form in which the literature compares an extracted phrase with a labelled one."""

import functools
import unicodedata

from nltk.stem.porter import PorterStemmer

stem = functools.lru_cache(100_000)(PorterStemmer().stem)


def stemmed(phrase: str) -> str:
    words = unicodedata.normalize("NFC", phrase).replace("’", "'").lower().split()
    return " ".join(map(stem, words))
