"""The facts about a word that need no context and no model."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from indexer.text.hashes import hash_bags, hash_keys, hash_strings
from indexer.text.languages import Language

LONGEST_WORD = 48
UNLISTED_RARITY = 6.5
UNCASED, LOWER, TITLE, UPPER, MIXED = range(5)

TRAITS = np.dtype(
    [
        ("hash", np.uint64),  # Of the word's key.
        ("stems", np.uint64),  # See `hash_bags`.
        ("spelling", np.uint64),  # The hash of the word itself.
        ("folded", np.uint64),  # The hash of the word in lower case.
        ("rarity", np.float32),  # −log10 of its frequency.
        ("size", np.uint8),  # The characters of its key, and a space.
        ("generic", np.bool_),
        ("acronym", np.bool_),
        ("tag", np.uint8),  # See `fixed_tag`.
        ("case", np.uint8),
        ("initial", np.int8),  # For a word of four letters or more, 1 if a capital and -1 if not.
    ],
    align=True,
)
PUNCTUATION = dict.fromkeys("\n.!?。", ".") | dict.fromkeys("([", "(")
ACRONYM = re.compile(r"[^A-Z]{0,2}[A-Z][^a-z]*s?(?<=..)(?<!^.s)|[A-Za-z]*[a-z][A-Z]+")
NUMBER = re.compile(r"[\d.,/–-]+(?:st|nd|rd|th|s|er|ème)?")


def describe(words: Sequence[str], keys: Sequence[str], language: Language) -> NDArray[Any]:
    traits = np.array(
        [_describe(*each, language) for each in zip(words, keys, strict=True)], TRAITS
    )
    traits["hash"], traits["size"] = hash_keys(keys)
    traits["stems"] = hash_bags([language.stems(key) for key in keys])
    traits["spelling"] = hash_strings(words)[0]
    traits["folded"] = hash_strings([word.lower() for word in words])[0]
    return traits


def _describe(word: str, key: str, language: Language) -> tuple[object, ...]:
    lower = word.lower()
    frequency = language.frequency(lower)
    rarity = -math.log10(frequency) if frequency else UNLISTED_RARITY
    is_acronym = word != lower and bool(ACRONYM.fullmatch(word))
    is_generic = not is_acronym and (key in language.generic_words or lower in language.weak_words)
    tag = ord(fixed_tag(word, lower, is_acronym, language))
    initial = (1 if word[0].isupper() else -1) if len(word) > 3 and word[0].isalpha() else 0
    return 0, 0, 0, 0, rarity, 0, is_generic, is_acronym, tag, _case(word, lower), initial


def _case(word: str, lower: str) -> int:
    if word == lower:
        return LOWER if word.islower() else UNCASED
    return UPPER if word.isupper() else TITLE if word.istitle() else MIXED


def fixed_tag(word: str, lower: str, is_acronym: bool, language: Language) -> str:
    """The tag that a word has in any context, or a mark that `tags.overruling` explains."""
    if lower == "'s" or word == "'":
        return "!"
    if not word[-1].isalnum() and not any(map(str.isalnum, word)):
        return PUNCTUATION.get(word, ",")
    if len(word) > LONGEST_WORD:
        return ","
    if is_acronym:
        return "P"
    if lower in language.links:
        return "O"
    if lower in language.stop_words:
        return "!"
    if lower in language.weak_words:
        return "W"
    if word[0].isdigit() and NUMBER.fullmatch(word):
        return "C"
    if len(word) == 1 and word.islower():
        return "R"
    if "-" in word:
        return "-"
    return "?" if word.isalpha() else "#"
