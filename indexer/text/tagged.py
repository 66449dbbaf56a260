"""A document as tagged words."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from indexer.core.documents import Document
from indexer.text import tokens
from indexer.text.cleaning import clean
from indexer.text.japanese import Sudachi
from indexer.text.languages import Language
from indexer.text.lexicon import TRAITS, Lexicon, WordTagger
from indexer.text.tags import TAGS

Codes = NDArray[np.uint8]

PART = 16_384
"""How many words are looked up at once. This bounds the memory for a long text of new words."""


@dataclass(frozen=True, slots=True)
class Text:
    """Parallel sequences with an entry for each word. The title is the first line."""

    written: list[str]
    words: list[str]
    """The same as `written`, except that words in headings have their usual case."""
    keys: list[str]
    tags: str
    codes: Codes
    """The tags' character codes, with a final full stop so that every span has neighbours."""
    traits: NDArray[Any]
    """Rarity (−log10 of a word's frequency), and whether it is generic or an acronym."""
    title_length: int


class Split(NamedTuple):
    written: list[str]
    words: list[str]
    tags: Codes
    """Sudachi's tags, or an empty array for the network to fill."""
    title_length: int


def overruling() -> Codes:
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


class TextReader:
    """Cleans, splits and tags documents in one language."""

    def __init__(self, language: Language, tagger: WordTagger | Sudachi) -> None:
        self.language, self.tagger = language, tagger
        self.lexicon = Lexicon(language, None if isinstance(tagger, Sudachi) else tagger)

    def read(self, documents: Iterable[Document]) -> list[Text]:
        split = [self.split(document) for document in documents]
        # Learning a batch's new words together is cheaper than learning them per document.
        every_word = itertools.chain.from_iterable(each.words for each in split)
        self.lexicon.learn(list(itertools.islice(every_word, PART)))
        return [self.tag(*each) for each in split]

    def split(self, document: Document) -> Split:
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
        title_length = (written.index("\n") if "\n" in prose else len(written)) if title else 0
        return Split(written, words, tags, title_length)

    def tag(self, written: list[str], words: list[str], tags: Codes, title_length: int) -> Text:
        keys: list[str] = []
        traits = np.empty(len(words), TRAITS)
        for start in range(0, len(words), PART):
            part = slice(start, start + PART)
            rows = self.lexicon.look_up(words[part])
            keys += map(self.lexicon.keys.__getitem__, rows.tolist())
            self.lexicon.traits.take(rows, out=traits[part])
            if not isinstance(self.tagger, Sudachi):
                tags[part] = self.tagger.tag(self.lexicon.embedded, rows)
        if len(words) == 1:  # With no context, "Help" or "Export" names something.
            tags[0] = ord("N")
        letters = OVERRULING[traits["tag"], tags].tobytes()
        codes = np.frombuffer(letters + b".", np.uint8)
        return Text(written, words, keys, letters.decode(), codes, traits, title_length)
