"""A cache of everything that depends on a word alone, computed when the word is first seen."""

import math
import re
from typing import Protocol

import numpy as np

from indexer.core.arrays import Floats, Ints, grown
from indexer.text.keys import word_key
from indexer.text.languages import Language

CAPACITY = 60_000
"""The lexicon is emptied when it holds more words than this, which bounds a worker's memory."""
LONGEST_WORD = 48
UNLISTED_RARITY = 6.5

TRAITS = np.dtype(
    [("rarity", np.float32), ("generic", np.bool_), ("acronym", np.bool_), ("tag", np.uint8)]
)
PUNCTUATION = dict.fromkeys("\n.!?。", ".") | dict.fromkeys("([", "(")
ACRONYM = re.compile(r"[^A-Z]{0,2}[A-Z][^a-z]*s?(?<=..)(?<!^.s)|[A-Za-z]*[a-z][A-Z]+")
NUMBER = re.compile(r"[\d.,/–-]+(?:st|nd|rd|th|s|er|ème)?")


class WordTagger(Protocol):
    """A tagger whose first layer depends on the word alone, so that the lexicon can cache it."""

    def embed(self, words: list[str]) -> Floats: ...

    def tag(self, embedded: Floats, rows: Ints) -> Ints: ...


class Lexicon:
    def __init__(self, language: Language, network: WordTagger | None) -> None:
        self.language = language
        self.network = network
        self.clear()

    def clear(self) -> None:
        # Row 0 is the padding around a text.
        self.rows = {"": 0}
        self.keys = [""]
        self.traits = np.zeros(1, TRAITS)
        self.embedded: Floats = np.zeros((1, 96), np.float32)

    def look_up(self, words: list[str]) -> Ints:
        """Return each word's row in `keys`, `traits` and `embedded`, valid until the next call."""
        try:
            return np.fromiter(map(self.rows.__getitem__, words), np.intp, len(words))
        except KeyError:
            self.learn(words)
            return self.look_up(words)

    def learn(self, words: list[str]) -> None:
        if len(self.rows) > CAPACITY:
            self.clear()
        if new := list(set(words).difference(self.rows)):
            used = len(self.rows)
            self.rows.update(zip(new, range(used, used + len(new)), strict=True))
            keys = [word_key(word, self.language) for word in new]
            self.keys += keys
            traits = np.array(list(map(self.describe, new, keys)), TRAITS)
            self.traits = grown(self.traits, used, traits)
            if self.network:
                self.embedded = grown(self.embedded, used, self.network.embed(new))

    def describe(self, word: str, key: str) -> tuple[float, bool, bool, int]:
        language, bare = self.language, word.rstrip(" ")
        lower = bare.lower()
        frequency = language.frequency(lower)
        is_acronym = bare != lower and bool(ACRONYM.fullmatch(bare))
        return (
            -math.log10(frequency) if frequency else UNLISTED_RARITY,
            not is_acronym and (key in language.generic_words or lower in language.weak_words),
            is_acronym,
            ord(self.fixed_tag(bare, lower, is_acronym)),
        )

    def fixed_tag(self, word: str, lower: str, is_acronym: bool) -> str:
        """The tag that a word has in any context, or a mark that `tagged.overruling` explains."""
        if lower == "'s" or word == "'":
            return "!"
        if not word[-1].isalnum() and not any(map(str.isalnum, word)):
            return PUNCTUATION.get(word, ",")
        if len(word) > LONGEST_WORD:
            return ","
        if is_acronym:
            return "P"
        if lower in self.language.links:
            return "O"
        if lower in self.language.stop_words:
            return "!"
        if lower in self.language.weak_words:
            return "W"
        if word[0].isdigit() and NUMBER.fullmatch(word):
            return "C"
        if len(word) == 1 and word.islower():
            return "R"
        if "-" in word:
            return "-"
        return "?" if word.isalpha() else "#"
