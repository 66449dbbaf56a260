"""Finding where texts mention known phrases, and summing that up for each document and concept."""

from typing import NamedTuple

import numpy as np

from indexer.core.arrays import Bools, Floats, Hashes, Ints, find, group
from indexer.extraction.candidates import Spans
from indexer.text.hashes import KEY_PART
from indexer.text.languages import Language
from indexer.text.tagged import Texts

SIEVE_BITS = 22
ORDINARY_RARITY = 5
LONGEST = 8
"""The most words in a mention."""


class Sieve:
    """Turns away most hashes that are not among the given ones, before a slower exact search."""

    def __init__(self, hashes: Hashes) -> None:
        self._cells = np.zeros(2**SIEVE_BITS, np.bool_)
        self._cells[_cell(hashes)] = True

    def passes(self, hashes: Hashes) -> Bools:
        return self._cells.take(_cell(hashes))


class PhraseTable:
    """Finds spans by their hashes."""

    def __init__(self, hashes: Hashes, *, longest: int, by_stems: bool = False) -> None:
        """Of phrases that have the same hash, the first is found."""
        self._hashes, self._numbers = np.unique(hashes, return_index=True)
        self._longest, self._by_stems = min(longest, LONGEST), by_stems
        self._sieve = Sieve(hashes)

    def find(self, texts: Texts) -> tuple[Spans, Ints]:
        """The spans that are one of the phrases, whatever their tags, and that phrase's number."""
        hasher = texts.stems if self._by_stems else texts.hashes
        may_go_on = ~texts.tagged(".," if self._by_stems else ".")
        # By stems, a word that has none could be added to any span.
        is_edge = may_go_on & (texts.traits["stems"] != 0) if self._by_stems else may_go_on
        starts, packed, hashes = is_edge.nonzero()[0], [], []
        for length in range(1, self._longest + 1):
            starts = starts[may_go_on.take(starts + (length - 1))]
            found = hasher(starts, starts + length)
            passed = (self._sieve.passes(found) & is_edge.take(starts + (length - 1))).nonzero()[0]
            packed.append(starts.take(passed) << 4 | length)
            hashes.append(found.take(passed))
        known, places = find(self._hashes, np.concatenate(hashes))
        spans = np.concatenate(packed)[known]
        order = spans.argsort()
        spans = spans[order]
        return Spans(spans >> 4, (spans >> 4) + (spans & 15)), self._numbers[places[order]]


def _cell(hashes: Hashes) -> Ints:
    return (hashes >> np.uint64(64 - SIEVE_BITS)).view(np.int64)


def word_count(key: str) -> int:
    """The most words that a text may write a key with."""
    return len(KEY_PART.findall(key))


def is_acronym(phrase: str) -> bool:
    return " " not in phrase and phrase.removesuffix("s").isupper() and len(phrase) <= 6


def may_mention(texts: Texts, spans: Spans, needs_capitals: Bools) -> Bools:
    """Mask out a lone word that only looks like a term: "or" for OR, or "who" for Who."""
    starts = spans.starts
    traits = texts.traits.take(starts)
    is_function_word = traits["stems"] == 0
    # In lower case, a rare word such as "gpu" is still the acronym.
    is_ordinary = (traits["rarity"] < ORDINARY_RARITY) & needs_capitals
    kept: Bools = (spans.ends - starts > 1) | traits["acronym"] | ~(is_function_word | is_ordinary)
    return kept


class Mentions(NamedTuple):
    """Each field has an entry for each mention, in text order."""

    documents: Ints
    concepts: Ints
    starts: Ints
    """The place of its first word in its document."""
    ends: Ints
    lengths: Ints
    """The number of words in its document."""
    in_title: Bools
    is_noun: Bools
    """Whether it is tagged as a noun phrase, or is a gerund with no object: "after freezing"."""
    is_whole: Bools
    """Whether no modifier or noun beside it makes it part of a longer phrase."""
    is_main: Bools
    """Whether it is the concept's first variant."""

    @classmethod
    def of(
        cls, texts: Texts, spans: Spans, concepts: Ints, is_main: Bools, language: Language
    ) -> Mentions:
        starts, ends = spans
        documents = texts.documents.take(starts)
        offsets = texts.starts.take(documents)
        head = starts if language.head_first else ends - 1
        is_whole = texts.stand_whole(starts, ends, head_first=language.head_first)
        is_activity = is_whole & texts.tagged("G", head) & ~texts.tagged("T", ends)
        return cls(
            documents,
            concepts,
            starts - offsets,
            ends - offsets,
            texts.ends.take(documents) - offsets,
            texts.in_title.take(starts),
            texts.tagged("NP", head) | is_activity,
            is_whole,
            is_main,
        )

    @property
    def is_alone(self) -> Bools:
        """Whether it is a whole noun phrase."""
        return self.is_noun & self.is_whole

    def only(self, kept: Bools | Ints) -> Mentions:
        return Mentions._make(column[kept] for column in self)


class Uses(NamedTuple):
    """Each field has an entry for each pair of a document and a concept that it mentions."""

    documents: Ints
    concepts: Ints
    counts: Ints
    first: Ints
    """The place of the first mention."""
    lengths: Ints
    in_title: Bools
    nouns: Floats
    """The share of its mentions that are noun phrases."""
    wholes: Floats
    mains: Floats
    enclosed: Floats
    """The share of its mentions that lie inside a mention of another concept."""

    @classmethod
    def of(cls, mentions: Mentions) -> Uses:
        documents = mentions.documents.astype(np.int64) << 32
        # Mentions are sorted by start and then by end, so one is enclosed by the next if that
        # starts with it, or else by an earlier one that reaches as far.
        starts, ends = documents | mentions.starts, documents | mentions.ends
        is_enclosed = np.zeros(len(starts), np.bool_)
        is_enclosed[1:] = np.maximum.accumulate(ends)[:-1] >= ends[1:]
        is_enclosed[:-1] |= starts[1:] == starts[:-1]
        firsts, pairs = group(documents | mentions.concepts)
        counts = np.bincount(pairs, minlength=len(firsts))
        shares = (
            np.bincount(pairs[mask], minlength=len(firsts)) / counts
            for mask in (mentions.is_noun, mentions.is_whole, mentions.is_main, is_enclosed)
        )
        first = mentions.only(firsts)
        return cls(
            first.documents,
            first.concepts,
            counts,
            first.starts,
            first.lengths,
            first.in_title,
            *shares,
        )
