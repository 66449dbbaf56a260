"""The facts about a word that need no context and no model."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from indexer.text.hashes import hash_bags, hash_keys, hash_strings
from indexer.text.languages import Language, everywhere

LONGEST_WORD = 48
UNLISTED_RARITY = 6.5
UNCASED, LOWER, TITLE, UPPER, MIXED = range(5)

TRAITS = np.dtype(
    [
        ("hash", np.uint64),  # Of the word's key.
        ("closed", np.uint64),  # Of its key without spaces.
        ("stems", np.uint64),  # See `hash_bags`.
        ("spelling", np.uint64),  # The hash of the word itself.
        ("folded", np.uint64),  # The hash of the word in lower case.
        ("rarity", np.float32),  # −log10 of its frequency.
        ("size", np.uint8),  # The characters of its key, and a space.
        ("generic", np.bool_),
        ("acronym", np.bool_),
        ("joins", np.bool_),  # Whether it may hold a unit together. See `units`.
        ("negates", np.bool_),
        ("lone capital", np.bool_),
        ("may be a verb", np.bool_),  # Although it looks like a plural. See `verbs`.
        ("oblique", np.bool_),  # Whether it is inflected for a case that labels do not use.
        ("stop word", np.bool_),
        ("foreign", np.bool_),  # Whether it is a stop word of another language.
        ("doubt", np.uint8),  # How often a phrase with this word must recur. See `doubt`.
        ("tag", np.uint8),  # See `fixed_tag`.
        ("case", np.uint8),
        ("initial", np.int8),  # For a word of four letters or more, 1 if a capital and -1 if not.
    ],
    align=True,
)
PUNCTUATION = dict.fromkeys("\n.!?。", ".") | dict.fromkeys("([", "(")
ACRONYM = re.compile(r"[^A-Z]{0,2}[A-Z][^a-zß-ÿ]*s?(?<=..)(?<!^.s)|[A-Za-z]*[a-z][A-Z]+")
NUMBER = re.compile(r"[\d.,/–-]+(?:st|nd|rd|th|s|er|ème)?")

RAREST_VERB = 0.1
NATIVE = 3e-5
"""A word that is this common in a language belongs to it, unless it is one of the next."""
COMMONEST_ENGLISH = frozenset(
    {"the", "of", "and", "to", "is", "it", "that", "for", "with", "you", "this", "be", "not", "by"}
)
SERIAL_FIGURES, NEVER = 7, 100
"""A word with so many figures is a serial number, which no number of uses makes a phrase."""
SECTION = re.compile(r"\w{1,3}(?:\.\d\d?){2,}|[A-Z]\.\d")
NAMED = re.compile(r"[^\W\d]{4}")


def describe(words: Sequence[str], keys: Sequence[str], language: Language) -> NDArray[Any]:
    traits = np.array(
        [_describe(*each, language) for each in zip(words, keys, strict=True)], TRAITS
    )
    traits["hash"], traits["size"] = hash_keys(keys)
    traits["closed"] = hash_keys([key.replace(" ", "") for key in keys])[0]
    traits["stems"] = hash_bags([language.stems(key) for key in keys])
    traits["spelling"] = hash_strings(words)[0]
    traits["folded"] = hash_strings([word.lower() for word in words])[0]
    return traits


def _describe(word: str, key: str, language: Language) -> tuple[object, ...]:
    """A row of `TRAITS`, with zeros for the hashes and the size."""
    lower = word.lower()
    frequency = language.frequency(lower)
    is_acronym = word != lower and word[-1] != "'" and bool(ACRONYM.fullmatch(word))
    is_capital = len(word) == 1 and "A" <= word <= "Z"
    negates = lower in language.negations
    is_joint = word in ("&", "/") or (lower in language.joints and not is_acronym)
    is_foreign = word in everywhere("stop_words") and foreign(word, frequency, language)
    tag = fixed_tag(word, lower, is_acronym, language)
    return (
        *(0, 0, 0, 0, 0),
        -math.log10(frequency) if frequency else UNLISTED_RARITY,
        0,
        not is_acronym and (key in language.generic_words or lower in language.weak_words),
        is_acronym,
        negates or is_capital or is_joint,
        negates,
        is_capital,
        word[-1] == "s" and may_be_a_verb(word, key, language),
        key[-2:] != lower[-2:] and lower.endswith(tuple(language.oblique_endings)),
        lower in language.stop_words or lower in language.links,
        is_foreign,
        0 if word.isalpha() else doubt(word, frequency),
        ord("R" if is_foreign and word in COMMONEST_ENGLISH else tag),
        _case(word, lower),
        (1 if word[0].isupper() else -1) if len(word) > 3 and word[0].isalpha() else 0,
    )


def foreign(stop_word: str, frequency: float, language: Language) -> bool:
    """Whether another language's stop word is no word of this one, as "die" is in English."""
    if len(stop_word) < 2 or stop_word in language.stop_words:
        return False
    return stop_word in COMMONEST_ENGLISH or frequency < NATIVE


def may_be_a_verb(word: str, key: str, language: Language) -> bool:
    """Whether a word in -s has forms in -ed or -ing that are not much rarer."""
    if not (language.subordinators and word.islower() and key != word):
        return False
    known, stems = language.frequencies, (key, key.removesuffix("e"), key + key[-1], f"{key[:-1]}i")
    forms = sum(known.get(stem + ending, 0) for stem in stems for ending in ("ed", "ing"))
    return forms > RAREST_VERB * known.get(word, 0)


def doubt(word: str, frequency: float) -> int:
    """Figures in a word suggest a date, a postcode or a reference, and not a subject."""
    if not (figures := sum(map(str.isdigit, word))):
        return 0
    if figures >= SERIAL_FIGURES:
        return NEVER
    if (frequency and "-" not in word) or NAMED.search(word):
        return int(bool(NUMBER.fullmatch(word)))
    return 1 if NUMBER.fullmatch(word) else 2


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
    if len(word) > LONGEST_WORD or ("." in word and SECTION.fullmatch(word)):
        return ","
    if is_acronym:
        return "P"
    if lower in language.negations and lower not in language.stop_words:
        return "J"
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
