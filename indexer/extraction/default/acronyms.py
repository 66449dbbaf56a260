"""Find where a text spells out an acronym: "content delivery network (CDN)", or the reverse."""

import re
from collections.abc import Iterator

from indexer.extraction.candidates import LONGEST_RUN, Span
from indexer.text.tagged import Text

BRACKETS = re.compile(r"\(([^,.(]{1,10}),")
LONGEST_ACRONYM = 10


def definitions(text: Text) -> Iterator[tuple[str, Span]]:
    """Each acronym's key, with the span that it stands for."""
    is_acronym = text.traits["acronym"]
    for brackets in BRACKETS.finditer(text.tags):
        start, end = brackets.span(1)
        if end - start == 1 and is_acronym[start]:
            acronym, earliest, end = start, max(start - 1 - LONGEST_RUN, 0), start - 1
            earliest = max(earliest, *(text.tags.rfind(mark, earliest, end) + 1 for mark in ".("))
        elif start > 1 and is_acronym[start - 2]:
            acronym, earliest = start - 2, start
        else:
            continue
        letters = [letter for letter in text.keys[acronym] if letter.isalpha()]
        if 2 <= len(letters) <= LONGEST_ACRONYM:
            starts = range(end - 1, max(earliest, end - len(letters) - 3, 0) - 1, -1)
            spans = [(first, end) for first in starts if spells(letters, text, first, end)]
            if spans:
                exact = (s for s in spans if initials(" ".join(text.keys[s[0] : end])) == letters)
                yield text.keys[acronym], next(exact, spans[0])


def spells(letters: list[str], text: Text, start: int, end: int) -> bool:
    """Whether the words start with the first letter and hold the rest in order."""
    words = " ".join(text.keys[start:end])
    rest = iter(words)
    return (
        words.startswith(letters[0])
        and text.tags[start] in "NPJWDGMV"
        and text.tags[end - 1] in "NPJDGMV"
        and "," not in text.tags[start:end]
        and all(letter in rest for letter in letters)
    )


def initials(key: str) -> list[str]:
    return [word[0] for word in key.split()]
