"""The signals that the prior takes from a candidate's use and form, with a value per candidate.

Constants inside a signal only move a typical candidate near zero, which makes `explain` easier to
read.
"""

import numpy as np

from indexer.core.arrays import Bools, Floats, Ints, tally
from indexer.extraction.candidates import Candidates
from indexer.extraction.default.candidates import enclosing_counts
from indexer.extraction.method import Signals
from indexer.text.hashes import in_document
from indexer.text.languages import Language
from indexer.text.tagged import Texts
from indexer.text.tags import among

ENCLOSED = "share inside one recurring phrase"


def use_signals(texts: Texts, candidates: Candidates, language: Language) -> Signals:
    """Signals for how often, where and how independently each candidate occurs."""
    starts, counts, documents = candidates.starts, candidates.counts, candidates.documents
    before, after = texts.codes.take(starts - 1), texts.codes.take(candidates.ends)
    is_whole = texts.stand_whole(starts, candidates.ends, head_first=language.head_first)
    never_whole = candidates.share(is_whole) == 0
    first = starts.take(candidates.firsts)
    position = (first - texts.starts.take(documents)).astype(np.float32)
    return {
        "occurrences": np.log(counts, dtype=np.float32),
        "first position": np.log((position + 10) / 50),
        "first position, as a share": position / (texts.ends - texts.starts).take(documents),
        "in the title": texts.in_title.take(first),
        "whole in the title": candidates.share(is_whole & texts.in_title.take(starts)) > 0,
        "only inside longer phrases": never_whole,
        "once, inside a longer phrase": never_whole & (counts == 1),
        ENCLOSED: np.minimum(enclosing_counts(texts, candidates) / counts, 1),
        "opens a noun phrase": candidates.share(among("IOTKV(").take(before)),
        "is continued": candidates.share(among("OSC").take(after)),
    }


def form_signals(texts: Texts, candidates: Candidates, language: Language) -> Signals:
    """Signals for the kinds of words that each candidate is made of."""
    starts, ends = candidates.spans
    opening, head = (ends - 1, starts) if language.head_first else (starts, ends - 1)
    words = ends - starts

    def count(tag: str) -> Ints:
        return texts.count(texts.tagged(tag), starts, ends)

    is_linked = count("O") > 0
    # "salle de bain" has two words that count, as "heat pump" does.
    length = words - is_linked if language.head_first else words
    is_single = length == 1
    letters = texts.count(texts.traits["size"], starts, ends) - 1
    return {
        "one word": is_single,
        "four words or more": length >= 4,
        "five words or more": length >= 5,
        "letters": np.log(letters / 12, dtype=np.float32),
        "rarity of a single word": is_single * (texts.traits["rarity"][head] - 4.5),
        "acronym": is_single & texts.traits["acronym"][head],
        "name": (count("P") == words) & ~is_single,
        "head is a common noun": texts.tagged("N", head),
        "modifier is generic": texts.traits["generic"][opening],
        "modifier is a gerund": texts.tagged("G", opening),
        "modifier may be a verb": texts.tagged("M", opening) & ~is_single,
        "head may be a verb": texts.tagged("M", head),
        "has a weak word": count("W") > 0,
        "has a number": count("C") > 0,
        "has a possessive": count("S") > 0,
        "has a loose link word": is_linked * (1 - fixedness(texts, candidates, is_linked)),
    }


def fixedness(texts: Texts, candidates: Candidates, asked: Bools) -> Floats:
    """How fixed a phrase is: 1 if it recurs and its first and last words occur nowhere else.

    "Cost of living" may come near that, and "number of nodes" stays near 0.
    """
    shares = np.zeros(len(candidates), np.float32)
    if len(numbers := (asked & (candidates.counts > 1)).nonzero()[0]):
        ids, (starts, ends) = (
            in_document(texts.documents, texts.traits["hash"]),
            candidates.spans.only(numbers),
        )
        ordered = np.sort(ids)
        anywhere = np.maximum(tally(ordered, ids[starts]), tally(ordered, ids[ends - 1]))
        shares[numbers] = np.minimum(candidates.counts[numbers] / anywhere, 1)
    return shares
