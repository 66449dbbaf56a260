"""Normalising characters: those that look alike, those that are invisible, and accents."""

import functools
import re
import unicodedata
from typing import Literal

# Controls but tab and line ends, soft hyphens, joiners, direction marks, variation selectors, lone
# surrogates and tags; trade marks, which NFKC would spell out; and a terminal's colour codes.
INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u034f\u061c\u180e\u200c-\u200f\u202a-\u202e"
    "\u2060-\u206f\ud800-\udfff\ufe00-\ufe0f\ufeff\U000e0000-\U000e01ef®™℠]"
    r"(?:(?<=\x1b)\[[0-9;]*+[A-Za-z])?"
)
LOOK_ALIKES = (("’", "'"), ("ʼ", "'"), ("‐", "-"), ("−", "-"), ("\u2029", "\n\n"))
# Marks and symbols past the 30 in a row that Unicode's stream-safe format allows. The pattern
# starts with a plain set, which lets the search skip quickly over Latin and Chinese letters.
LONG_RUN = re.compile(
    r"([^\x00-\x7f\xc0-\u02af\u4e00-\u9fff](?<![\w\s])[^\x00-\x7f\w\s]{29})[^\x00-\x7f\w\s]++"
)


def normalise(text: str) -> str:
    """Zero-width spaces stay, as only the language can tell whether one parts two words."""
    if text.isascii() and text.replace("\n", "").isprintable():
        return text
    text = normal_form("NFKC", INVISIBLE.sub("", text.replace("´", "'")))
    for character, plain in LOOK_ALIKES:
        text = text.replace(character, plain)
    return text


def normal_form(form: Literal["NFC", "NFKC"], text: str) -> str:
    """Unicode normalisation, in linear time. It is quadratic in the length of a run of marks."""
    # The half-width voicing marks count as letters until they are normalised.
    text = text.replace("\uff9e", "\u3099").replace("\uff9f", "\u309a")
    return unicodedata.normalize(form, LONG_RUN.sub(r"\1", text))


def folded(text: str) -> str:
    """The text in lower case and without accents. Every character keeps its position."""
    return text.lower() if text.isascii() else text.translate(_folding())


@functools.cache
def _folding() -> dict[int, str]:
    def plain(character: str) -> str:
        lower = character.lower()[0]
        base = unicodedata.normalize("NFD", lower)[0]
        return base if base.isascii() else lower

    return {code: plain(chr(code)) for code in (*range(0x530), *range(0x1E00, 0x1F00))}
