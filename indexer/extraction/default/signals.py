"""The signals that the default method's prior weighs, with one value per candidate.

Constants inside a signal only move a typical candidate near zero, which makes `explain` easier to
read.
"""

from collections import Counter

import numpy as np

from indexer.core.arrays import Bools, Floats, unit
from indexer.extraction.candidates import Candidates, word_places
from indexer.extraction.default.candidates import enclosing_counts
from indexer.extraction.method import Signals
from indexer.text.languages import Language
from indexer.text.tagged import Text
from indexer.text.tags import among

ENCLOSED = "share inside one recurring phrase"


def use_signals(text: Text, candidates: Candidates, language: Language) -> Signals:
    """Signals for how often, where and how independently each candidate occurs."""
    owners, starts, ends = candidates.owners, candidates.starts, candidates.ends
    size, counts = len(candidates), candidates.counts
    before, after = text.codes[starts - 1], text.codes[ends]
    premodifier, postmodifier = ("NP", "NPJ") if language.head_first else ("NPJS", "NP")
    is_whole = ~(among(premodifier)[before] | among(postmodifier)[after])
    never_whole = np.bincount(owners, is_whole, size) == 0
    first = starts[candidates.firsts]
    in_title = starts < text.title_length
    extended = enclosing_counts(text, candidates)
    return {
        "occurrences": np.log(counts),
        "first position": np.log((first + 10) / 50),
        "first position, as a share": first / len(text.tags),
        "in the title": first < text.title_length,
        "whole in the title": np.bincount(owners, is_whole & in_title, size) > 0,
        "only inside longer phrases": never_whole,
        "once, inside a longer phrase": never_whole & (counts == 1),
        ENCLOSED: np.minimum(extended / counts, 1) * (extended > 1),
        "opens a noun phrase": np.bincount(owners, among("IOTKV(")[before], size) / counts,
        "is continued": np.bincount(owners, among("OSC")[after], size) / counts,
    }


def form_signals(text: Text, candidates: Candidates, language: Language) -> Signals:
    """Signals for the kinds of words that each candidate is made of."""
    places = candidates.places
    opening, head = places[:, 0], places[:, -1]
    if language.head_first:
        opening, head = head, opening
    tags = text.codes[places]
    is_linked = (tags == ord("O")).any(1)
    length = places[:, -1] - places[:, 0] + 1
    if language.head_first:  # "salle de bain" has two words that count, as "heat pump" does.
        length -= is_linked
    is_single = length == 1
    # Where terms are not built by compounding, a short or common one is no worse for that.
    compounds = not language.head_first
    rarity = text.traits["rarity"][head]
    return {
        "one word": is_single * compounds,
        "four words or more": length >= 4,
        "five words or more": length >= 5,
        "letters": np.log(np.fromiter(map(len, candidates.keys), np.float32) / 12) * compounds,
        "rarity of a single word": is_single * (rarity - 4.5) * compounds,
        "acronym": is_single & text.traits["acronym"][head],
        "name": (tags == ord("P")).all(1) & ~is_single,
        "head is a common noun": text.codes[head] == ord("N"),
        "modifier is generic": text.traits["generic"][opening],
        "modifier is a gerund": text.codes[opening] == ord("G"),
        "has a weak word": (tags == ord("W")).any(1),
        "has a number": (tags == ord("C")).any(1),
        "has a possessive": (tags == ord("S")).any(1),
        "has a loose link word": is_linked * (1 - fixedness(text, candidates, is_linked)),
    }


def fixedness(text: Text, candidates: Candidates, asked: Bools) -> Floats:
    """How fixed a phrase is: 1 if it recurs and its first and last words occur nowhere else, as
    "cost of living" may, and near 0 for "number of nodes".
    """
    shares = np.zeros(len(candidates))
    if len(numbers := np.flatnonzero(asked & (candidates.counts > 1))):
        counts = Counter(text.keys)
        ends = candidates.places[numbers][:, [0, -1]].tolist()
        elsewhere = [max(counts[text.keys[place]] for place in pair) for pair in ends]
        shares[numbers] = np.minimum(candidates.counts[numbers] / elsewhere, 1)
    return shares


def meaning_signals(related: Floats, plain: Floats, language: Language) -> Signals:
    """Signals from each word's cosine to the text and to the weak words, shaped like `places`."""
    return {
        "least related word": related.min(1),
        "plainest word": plain.max(1),
        "plainness of the head": plain[:, 0 if language.head_first else -1],
    }


def context_signals(candidates: Candidates, vectors: Floats) -> Signals:
    """Signals from the encoder's vectors for the text's opening, given as one row per word.

    A sentence encoder gives long vectors to the words that carry a text's meaning. Each signal is
    centred on the candidates in the opening, so a later candidate neither gains nor loses.
    """
    inside = candidates.ends <= len(vectors)
    owners, starts, ends = (
        a[inside] for a in (candidates.owners, candidates.starts, candidates.ends)
    )
    counts = np.bincount(owners, minlength=len(candidates))
    is_seen = counts > 0
    places = word_places(starts, ends)
    lengths = np.linalg.norm(vectors, axis=1)
    typical = max(float(lengths.mean()), 1e-9)
    shares = vectors @ unit(vectors.sum(0)) / typical
    sums = np.append(0, shares.cumsum())
    ties = np.concatenate(
        [[0], np.einsum("ij,ij->i", *map(unit, (vectors[1:], vectors[:-1]))), [0]]
    )

    def centred(values: Floats) -> Floats:
        means = np.bincount(owners, values, len(candidates)) / np.maximum(counts, 1)
        result: Floats = (means - means.sum() / max(is_seen.sum(), 1)) * is_seen
        return result

    return {
        "share of the meaning": centred(np.log(np.maximum(sums[ends] - sums[starts], 0) + 0.3)),
        "least share of a word": centred(shares[places].min(1)),
        "shortest word vector": centred(np.log(lengths[places].min(1) / typical + 0.1)),
        "tie to the word before": centred(ties[starts]),
        "past the opening": ~is_seen,
    }
