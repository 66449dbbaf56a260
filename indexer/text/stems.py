"""The form in which the literature compares an extracted phrase with a labelled one."""

import functools
import re
from collections.abc import Callable

from nltk.stem.porter import PorterStemmer
from nltk.stem.snowball import SnowballStemmer

from indexer.text.characters import normal_form
from indexer.text.languages import LANGUAGES

stem = functools.lru_cache(100_000)(PorterStemmer().stem)


def stemmed(phrase: str, language: str = "en") -> str:
    """Porter's stems in English, Snowball's in other languages, and else the bare characters."""
    words = normal_form("NFC", phrase).replace("’", "'").lower().split()
    if language == "en":
        return " ".join(map(stem, words))
    name = LANGUAGES[language].stemmer
    return " ".join(map(_snowball(name), words)) if name else "".join(words)


@functools.cache
def _snowball(name: str) -> Callable[[str], str]:
    return functools.lru_cache(100_000)(SnowballStemmer(name).stem)


def tag_key(text: str) -> str:
    """The form in which a topic is compared with a tag, or looked for in a text."""
    return " ".join(map(stem, re.findall(r"\w[\w+#]*", re.sub(r"<[^<>]*>", " ", text.lower()))))
