"""The form in which the literature compares an extracted phrase with a labelled one."""

import functools
import re

from nltk.stem.porter import PorterStemmer

from indexer.text.characters import normal_form

stem = functools.lru_cache(100_000)(PorterStemmer().stem)


def stemmed(phrase: str) -> str:
    words = normal_form("NFC", phrase).replace("’", "'").lower().split()
    return " ".join(map(stem, words))


def tag_key(text: str) -> str:
    """The form in which a topic is compared with a tag, or looked for in a text."""
    return " ".join(map(stem, re.findall(r"\w[\w+#]*", re.sub(r"<[^<>]*>", " ", text.lower()))))
