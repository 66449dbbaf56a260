"""Finding the names that a text shortens: "Ada Lovelace", and from then on "Lovelace"."""

import numpy as np

from indexer.core.arrays import Ints, find, group
from indexer.extraction.candidates import Spans
from indexer.text.languages import Language
from indexer.text.tagged import Texts


def short_forms(texts: Texts, language: Language) -> tuple[Ints, Spans]:
    """The places of short names, and of their full names, where only one name can be meant."""
    is_name = texts.tagged("P") & ~texts.in_title
    edges = (is_name != np.concatenate([[False], is_name[:-1]])).nonzero()[0]
    starts, ends = edges[::2], edges[1::2]
    is_full = ends - starts > 1
    if is_full.all() or not is_full.any():
        return starts[:0], Spans.of([])

    # Names are grouped by their last word. A group counts if its first name is a full one.
    last_words = texts.ids(ends - 1, ends)
    firsts, groups = group(last_words)
    pairs = texts.ids(np.maximum(ends - 2, starts), ends)
    has_rival = np.bincount(
        groups[is_full & (pairs != pairs[firsts][groups])], minlength=len(firsts)
    )
    is_short = ~is_full & is_full[firsts][groups] & (has_rival[groups] == 0)
    is_short &= ~texts.traits["acronym"][starts]
    # A word that leads a name, as in "Google Maps", is not short for another.
    is_short[find(np.sort(texts.ids(starts[is_full], starts[is_full] + 1)), last_words)[0]] = False

    _, once = np.unique(groups[is_short], return_index=True)
    short, full_ends = starts[is_short][once], ends[firsts][groups[is_short][once]]
    # "Africa" is not short for "South Africa".
    kept = [
        texts.keys[end - 2].partition(" ")[0] not in language.regions for end in full_ends.tolist()
    ]
    return short[kept], Spans(full_ends[kept] - 2, full_ends[kept])
