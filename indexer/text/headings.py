"""Giving the words of Title Case and UPPER CASE lines their usual case, for the tagger's sake."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from indexer.core.arrays import Bools, Hashes, Ints, spread, tally
from indexer.text.hashes import in_document
from indexer.text.traits import LOWER, TITLE, UNCASED, UNLISTED_RARITY, UPPER

LONGEST_HEADING = 35
"""A longer line is a sentence, even if it is full of names."""
LONGEST_ACRONYM = 4
COMMON_RARITY = 4
"""Three capitals or fewer are an acronym, unless they spell a word that is as common as this."""


def recasings(
    traits: NDArray[Any], documents: Ints, is_break: Bools, is_full_stop: Bools
) -> Iterator[tuple[Ints, Callable[[str], str]]]:
    """Yield the places of words to recase, with the function that does it.

    Each argument has an entry for each word. The last word is a break.
    """
    case = traits["case"]
    ends = (is_break | _case_changes(case, is_full_stop)).nonzero()[0]
    starts = np.concatenate([[0], ends[:-1] + 1])
    is_shouted, is_heading = _headings(case, traits["initial"], starts, ends, is_full_stop)
    if not is_heading.any():
        return
    places, _ = spread(starts[is_heading], ends[is_heading])
    is_shouted = is_shouted[is_heading].repeat((ends - starts)[is_heading])
    is_evidence = case != UNCASED
    is_evidence[places] = is_evidence[starts] = False
    has_capital = case[places] > LOWER
    places, is_shouted = places[has_capital], is_shouted[has_capital]

    # The low bits of a word's id are replaced by its case.
    ids: Hashes = in_document(documents, traits["folded"]) & ~np.uint64(7)
    usual = np.sort((ids | case)[is_evidence])
    words, ids = traits[places], ids[places]
    same, lower, title = (
        tally(usual, ids | each) for each in (words["case"], np.uint8(LOWER), np.uint8(TITLE))
    )
    is_short = (words["case"] == UPPER) & (words["size"] <= 4)
    is_ordinary = words["rarity"] < np.where(is_short, COMMON_RARITY, UNLISTED_RARITY)
    is_ordinary |= is_shouted & (words["size"] > LONGEST_ACRONYM + 1)
    may_change = same <= lower
    yield places[may_change & (title > lower)], str.title
    is_plain = (lower > 0) | (is_ordinary & (is_shouted | (words["case"] == TITLE)))
    yield places[may_change & (title <= lower) & is_plain], str.lower


def _case_changes(case: Ints, is_full_stop: Bools) -> Bools:
    """A mask of the full stops that have two words in upper case on one side only."""
    is_upper = np.zeros(len(case) + 4, np.bool_)
    is_upper[2:-2] = case == UPPER
    pairs = is_upper[:-1] & is_upper[1:]
    changes: Bools = is_full_stop & (pairs[:-3] != pairs[3:])
    return changes


def _headings(
    case: Ints, initial: Ints, starts: Ints, ends: Ints, is_full_stop: Bools
) -> tuple[Bools, Bools]:
    """Masks of the lines that are in upper case, and of all that are headings."""
    upper, cased, capitals, small = (
        np.add.reduceat(mask, starts, dtype=np.int32)
        for mask in (case == UPPER, case != UNCASED, initial > 0, initial < 0)
    )
    is_shouted = (upper == cased) & (cased > 0) & (ends - starts > 1)
    is_sentence = (ends - starts > LONGEST_HEADING) | is_full_stop[ends - 1] | is_full_stop[ends]
    return is_shouted, is_shouted | (~is_sentence & (capitals > 1) & (capitals >= 4 * small))
