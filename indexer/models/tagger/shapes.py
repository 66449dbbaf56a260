"""What the taggers take from spaCy's view of a word."""

import functools
import re

STAND_INS = {"\n": ".", "“": '"', "”": '"', "‘": "'", "«": '"', "»": '"', "n't": "not"}

SHAPES = str.maketrans(
    {c: "X" if c.isupper() else "x" for c in map(chr, range(0x530)) if c.isalpha()}
    | dict.fromkeys("0123456789", "d")
)
LONG_RUN = re.compile(r"((.)\2{3})\2+")


def shape(word: str) -> str:
    """The kinds of a word's characters, as Xxxxx-dd for Covid-19. Runs are cut to four."""
    return _shortened(word.translate(SHAPES)[:100])


@functools.lru_cache(2000)
def _shortened(kinds: str) -> str:
    return LONG_RUN.sub(r"\1", kinds)
