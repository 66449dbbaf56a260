"""One letter for each part of speech, so that a text's tags are a string and a grammar a regex."""

import functools

import numpy as np
from numpy.typing import NDArray

from indexer.core.arrays import Bools

TAGS = {
    "N": "noun",
    "P": "name or acronym",
    "J": "adjective",
    "W": "weak modifier",
    "D": "past participle",
    "G": "gerund",
    "M": "verb that may be a noun",
    "C": "number",
    "S": "possessive",
    "O": "link word",
    "T": "determiner",
    "V": "verb",
    "I": "preposition",
    "K": "conjunction",
    "R": "other word",
    ",": "punctuation",
    "(": "opening bracket",
    ".": "end of a sentence or line",
}

# Penn Treebank and Universal Dependencies labels.
LABELS = {
    "N": "NN NNS FW NOUN X",
    "P": "NNP NNPS PROPN",
    "J": "JJ AFX ADJ",
    "W": "JJR JJS",
    "D": "VBN",
    "G": "VBG",
    "C": "CD NUM",
    "S": "POS",
    "T": "DT PDT PRP$ DET",
    "V": "VB VBD VBP VBZ MD VERB AUX",
    "I": "IN TO ADP",
    "K": "CC CCONJ",
}
LETTERS = {label: letter for letter, labels in LABELS.items() for label in labels.split()}


def letter(label: str) -> str:
    """The letter for a tagger's label, such as "NNS" or "Number=Sing|POS=VERB|VerbForm=Part"."""
    features = dict(feature.split("=") for feature in label.split("|") if "=" in feature)
    if features.get("VerbForm") == "Part" and features.get("Tense") == "Past":
        return "D"
    return LETTERS.get(features.get("POS", label), "R")


@functools.cache
def among(letters: str) -> Bools:
    """Return a table, indexed by a tag's code, that is true for these letters."""
    return np.isin(np.arange(128), list(letters.encode()))


def overruling() -> NDArray[np.uint8]:
    """Build the table that gives the final tag for each pair of fixed tag and predicted tag."""
    table = np.zeros((128, 128), np.uint8)
    for tagged in TAGS:
        verdicts = {fixed: fixed for fixed in TAGS} | {
            "?": "R" if tagged in "SC" else tagged,
            # Only a number in figures belongs to a phrase, and "5G" is no number.
            "#": tagged if tagged in "NJ" else "P",
            "!": tagged if tagged in "STIKV" else "R",
            # The tagger never met hyphenated words whole, and they are rarely verbs or adverbs.
            "-": tagged if tagged in "NP" else "J",
            # "New York" and "public key".
            "W": tagged if tagged in "NPV" else "W",
        }
        for fixed, verdict in verdicts.items():
            table[ord(fixed), ord(tagged)] = ord(verdict)
    return table


OVERRULING = overruling()
