"""Finding every span whose tags a language's grammar allows, those inside longer ones too.

A span's tags are read as the digits of one number, which is looked up in a table. The grammar's
regular expression fills each cell of that table when it is first needed.
"""

import functools
import re

import numpy as np

from indexer.core.arrays import Bools, Ints
from indexer.extraction.candidates import Spans
from indexer.text.tagged import Texts

LONGEST = 6
"""The most words in a phrase of the default method."""
MOST_SPANS = 700_000
"""No prose within the length limit has this many spans. A text of only nouns could fill memory."""
OPENING, LETTERS = "NPJWDGMC", "NPJWDGMCSOT"
BASE = len(LETTERS) + 1
DIGITS = np.array([LETTERS.find(chr(code)) + 1 for code in range(128)], np.int32)
"""Each tag's digit. It is 0 for a tag that no phrase has."""
UNKNOWN, MATCH, NO_MATCH = range(3)


@functools.cache
def verdicts(grammar: str) -> Ints:
    return np.zeros(BASE**LONGEST, np.int8)


def nested_phrases(texts: Texts, grammar: str) -> Spans:
    digits = DIGITS.take(texts.codes)
    digits[1:][texts.tagged("T")[1:] & ~texts.tagged("O")[:-1]] = 0  # Only as in "of the".
    # A verb form can end a phrase, as in "machine learning", unless an object follows it.
    may_end = np.ones(len(digits), np.bool_)
    may_end[:-1] = ~(texts.tagged("GM")[:-1] & texts.tagged("T")[1:])

    may_start = texts.tagged(OPENING)
    # No span parts a unit, whose words all count as its first.
    is_bound = texts.is_bound if texts.is_bound.any() else None
    if is_bound is not None:
        may_end &= ~is_bound
        may_start[1:] &= ~is_bound[:-1]

    lasts = may_start.nonzero()[0][:MOST_SPANS]
    numbers, found = digits.take(lasts), []
    for length in range(1, LONGEST + 1):
        ends = lasts[is_match(numbers, grammar) & may_end.take(lasts)] + 1
        found.append((ends - length) << 3 | length)
        following = digits.take(lasts + 1)
        if not len(going_on := following.nonzero()[0]):
            break
        lasts, earlier = lasts.take(going_on) + 1, numbers.take(going_on)
        numbers = earlier * BASE + following.take(going_on)
        if is_bound is not None:
            np.copyto(numbers, earlier, where=is_bound.take(lasts - 1))
    packed = np.sort(np.concatenate(found))[:MOST_SPANS]
    return Spans(packed >> 3, (packed >> 3) + (packed & 7))


def is_match(numbers: Ints, grammar: str) -> Bools:
    table = verdicts(grammar)
    found = table.take(numbers)
    if not found.all():
        for number in set(numbers[found == UNKNOWN].tolist()):
            table[number] = MATCH if re.fullmatch(grammar, tags_of(number)) else NO_MATCH
        found = table.take(numbers)
    matches: Bools = found == MATCH
    return matches


def tags_of(number: int) -> str:
    return tags_of(number // BASE) + LETTERS[number % BASE - 1] if number else ""
