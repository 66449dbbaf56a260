"""A document as tagged words."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from indexer.documents import Document
from indexer.extraction import tokens
from indexer.extraction.cleaning import clean
from indexer.extraction.languages import Language
from indexer.extraction.lexicon import TRAITS, Lexicon
from indexer.extraction.tagging.japanese import Sudachi
from indexer.extraction.tagging.network import Network
from indexer.extraction.tagging.tags import TAGS

PART = 8192
"""Words looked up at once, which bounds the memory that one long text of new words can take."""


@dataclass(frozen=True, slots=True)
class Text:
    """Parallel sequences with an entry for each word. The title is the first line."""

    written: list[str]
    words: list[str]
    """As written, but that words in headings have their usual case."""
    keys: list[str]
    tags: str
    codes: NDArray[np.uint8]
    """The tags as numbers, and then a full stop, so that every span has neighbours."""
    traits: NDArray[Any]
    """Rarity (−log10 of a word's frequency), and whether it is generic or an acronym."""
    title_length: int


def overruling() -> NDArray[np.uint8]:
    """The tag that stands, by the lexicon's fixed tag and the tagger's."""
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


class Reader:
    """Cleans, splits and tags documents in one language."""

    def __init__(self, language: Language) -> None:
        self.language = language
        self.tagger = Sudachi(language) if language.code == "ja" else Network(language)
        self.lexicon = Lexicon(language, self.tagger if isinstance(self.tagger, Network) else None)

    def read(self, document: Document) -> Text:
        title = clean(document.title, self.language).replace("\n", " | ")
        prose = "\n".join(filter(None, (title, clean(document.text, self.language))))
        if isinstance(self.tagger, Sudachi):
            pairs = list(self.tagger.tagged(prose))
            words = written = [word for word, _ in pairs]
            tags = np.array([ord(tag) for _, tag in pairs], np.uint8)
        else:
            written = tokens.split(prose, self.language)
            words = tokens.recased(written, prose, self.language)
            tags = np.empty(len(words), np.uint8)
        keys: list[str] = []
        traits = np.empty(len(words), TRAITS)
        for start in range(0, len(words), PART):
            part = slice(start, start + PART)
            rows = self.lexicon.look_up(words[part])
            keys += map(self.lexicon.keys.__getitem__, rows.tolist())
            traits[part] = self.lexicon.traits[rows]
            if isinstance(self.tagger, Network):
                tags[part] = self.tagger.tag(self.lexicon.embedded, rows)
        title_length = (written.index("\n") if "\n" in prose else len(written)) if title else 0
        letters = OVERRULING[traits["tag"], tags].tobytes()
        codes = np.frombuffer(letters + b".", np.uint8)
        return Text(written, words, keys, letters.decode(), codes, traits, title_length)
