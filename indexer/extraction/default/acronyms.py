"""Finding where a text spells out an acronym: "content delivery network (CDN)", or the reverse."""

import re

import numpy as np

from indexer.core.arrays import Ints
from indexer.extraction.candidates import LONGEST_RUN, Spans
from indexer.text.tagged import Texts

BRACKETS = re.compile(r"\(([^,.(]{1,10}),")
LONGEST_ACRONYM = 10


def definitions(texts: Texts) -> tuple[Ints, Spans]:
    """The places of acronyms, and the spans that they stand for."""
    is_acronym, brackets = texts.traits["acronym"], texts.tagged("(").nonzero()[0]
    acronyms, spans = [], []
    for place in brackets[is_acronym[brackets - 1] | is_acronym[brackets + 1]].tolist():
        if not (found := BRACKETS.match(texts.tags, place)):
            continue
        start, end = found.span(1)
        if end - start == 1 and is_acronym[start]:
            acronym, earliest, end = start, max(place - LONGEST_RUN, 0), place
            earliest = max(earliest, *(texts.tags.rfind(mark, earliest, end) + 1 for mark in ".("))
        elif is_acronym[place - 1]:
            acronym, earliest = place - 1, start
        else:
            continue
        if (first := first_word(texts, texts.keys[acronym], earliest, end)) is not None:
            acronyms.append(acronym)
            spans.append((first, end))
    return np.array(acronyms, np.intp), Spans.of(spans)


def first_word(texts: Texts, acronym: str, earliest: int, end: int) -> int | None:
    """Where the words before `end` start to spell the acronym. Exact initials are preferred."""
    letters = "".join(filter(str.isalpha, acronym))
    if not 2 <= len(letters) <= LONGEST_ACRONYM or texts.tags[end - 1] not in "NPJDGMV":
        return None
    nearest = None
    for start in range(end - 1, max(earliest, end - len(letters) - 3) - 1, -1):
        if texts.tags[start] == ",":
            break
        if texts.keys[start].startswith(letters[0]) and texts.tags[start] in "NPJWDGMV":
            words = " ".join(texts.keys[start:end])
            if initials(words) == letters:
                return start
            rest = iter(words)
            if nearest is None and all(letter in rest for letter in letters):
                nearest = start
    return nearest


def initials(key: str) -> str:
    return "".join([word[0] for word in key.split()])
