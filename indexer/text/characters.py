"""Normalising characters that look alike, and removing those that are invisible."""

import re
import unicodedata

from indexer.text.languages import Language

# A terminal's colour codes; controls but tab and line ends, soft hyphens, joiners, direction
# marks, variation selectors, lone surrogates and tags; and trade marks, which NFKC would spell out.
INVISIBLE = re.compile(
    r"\x1b\[[0-9;]*+[A-Za-z]|"
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u034f\u061c\u180e\u200c-\u200f\u202a-\u202e"
    "\u2060-\u206f\ud800-\udfff\ufe00-\ufe0f\ufeff\U000e0000-\U000e01ef®™℠]+"
)
LOOK_ALIKES = (("’", "'"), ("ʼ", "'"), ("‐", "-"), ("−", "-"), ("\u2029", "\n\n"))
ZERO_WIDTH_SPACE = re.compile(r"\b(\w++)\u200b++(?=(\w+))")


def normalise(text: str, language: Language) -> str:
    if text.isascii() and text.replace("\n", "").isprintable():
        return text
    text = unicodedata.normalize("NFKC", INVISIBLE.sub("", text.replace("´", "'")))
    for character, plain in LOOK_ALIKES:
        text = text.replace(character, plain)
    if "\u200b" in text:
        text = ZERO_WIDTH_SPACE.sub(lambda m: m[1] + gap(m[1], m[2], " ", language), text)
    return text.replace("\u200b", "")


def gap(left: str, right: str, between_words: str, language: Language) -> str:
    """Return `between_words` if both pieces are words, or "" if they are halves of one word."""
    known = language.frequencies
    left, right = left.lower(), right.lower()
    are_words = left in known and right in known and left + right not in known
    return between_words if are_words and language.stemmer else ""
