"""Japanese words and tags from Sudachi, the analyser inside spaCy's Japanese pipelines."""

import re
from collections.abc import Iterator

from indexer.core.errors import require_extra
from indexer.text.languages import Language
from indexer.text.tokens import split

# Sudachi accepts at most 49,149 bytes per call. It never sees Latin text, so C++ stays one word.
JAPANESE = re.compile(r"([\u3001-\u9fff]{1,4000} ?)")
LETTERS = {
    "名詞,固有名詞": "P",
    "名詞,数詞": "C",
    "名詞,普通名詞,副詞可能": "R",
    "名詞,普通名詞,助数詞可能": "M",
    "名詞,普通名詞": "N",
    "接尾辞,名詞的": "N",
    "接頭辞": "J",
    "形状詞,一般": "J",
    "接尾辞,形状詞的": "J",
    "動詞": "V",
    "助詞": "I",
}


class Sudachi:
    def __init__(self, language: Language) -> None:
        require_extra("ja", "sudachidict_core", "Japanese")
        from sudachipy import Dictionary, SplitMode

        self.tokenizer = Dictionary().create(SplitMode.C)
        self.language = language

    def tagged(self, text: str) -> Iterator[tuple[str, str]]:
        for place, part in enumerate(JAPANESE.split(text)):
            if place % 2 == 0:
                yield from ((w, "C" if w[0].isdigit() else "P") for w in split(part, self.language))
                continue
            morphemes = self.tokenizer.tokenize(part.rstrip())
            for morpheme in morphemes:
                kind = ",".join(morpheme.part_of_speech())
                tag = next((tag for start, tag in LETTERS.items() if kind.startswith(start)), "R")
                is_last = morpheme.end() == len(part) - 1 and part.endswith(" ")
                yield morpheme.surface() + " " * is_last, tag
