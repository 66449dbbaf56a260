"""Words and tags for the languages that are written without spaces."""

import functools
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable

from indexer.text.languages import Language
from indexer.text.tokens import split

# Sudachi accepts at most 49,149 bytes per call. Latin text is split apart, so C++ stays one word.
UNSPACED_RUN = re.compile(r"([\u3001-\u9fff]{1,1000}(?:[,;][\u3001-\u9fff]{1,1000}){0,9} ?)")


class Segmenter(ABC):
    def __init__(self, language: Language) -> None:
        self.language = language
        self._letter = functools.cache(self._letter_of)

    def tagged(self, text: str) -> tuple[list[str], str]:
        """The words, each with the space that follows it, and their tags."""
        words: list[str] = []
        tags: list[str] = []
        for place, part in enumerate(UNSPACED_RUN.split(text)):
            if place % 2:
                found, labels = zip(*self._labelled(part.rstrip()), strict=True)
                words += found
                words[-1] += " " * part.endswith(" ")
                tags += map(self._letter, labels)
            elif part:
                words += (latin := split(part, self.language))
                tags += ["C" if word[0].isdigit() else "P" for word in latin]
        return words, "".join(tags)

    @abstractmethod
    def _labelled(self, text: str) -> Iterable[tuple[str, str]]:
        """The words, with the analyser's own labels."""

    def _letter_of(self, label: str) -> str:
        letters = self.language.labels.items()
        return next((letter for start, letter in letters if label.startswith(start)), "R")


class Sudachi(Segmenter):
    """Japanese, by the analyser inside spaCy's Japanese pipelines."""

    def __init__(self, language: Language) -> None:
        from sudachipy import Dictionary, SplitMode

        super().__init__(language)
        self._tokenizer = Dictionary().tokenizer(SplitMode.C)

    def _labelled(self, text: str) -> Iterable[tuple[str, str]]:
        return [(m.surface(), ",".join(m.part_of_speech())) for m in self._tokenizer.tokenize(text)]


class Jieba(Segmenter):
    """Chinese, by the Rust port of jieba."""

    def _labelled(self, text: str) -> Iterable[tuple[str, str]]:
        import rjieba

        pairs: list[tuple[str, str]] = rjieba.tag(text)
        return pairs


SEGMENTERS: dict[str, type[Segmenter]] = {"sudachi": Sudachi, "jieba": Jieba}
