"""The papers' candidates: the longest noun phrases."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from indexer.extraction.candidates import LONGEST_RUN, RUN, Candidates, Span
from indexer.extraction.phrase_lists import PhraseLists
from indexer.text.languages import Language
from indexer.text.tagged import Text


def noun_phrases(text: Text, language: Language) -> list[Span]:
    """The longest runs of adjectives and nouns."""
    return [
        (run.start() + phrase.start(), run.start() + phrase.end())
        for run in RUN.finditer(text.tags)
        for phrase in re.finditer(language.noun_phrase, run[0])
        if len(phrase[0]) <= LONGEST_RUN
    ]


@dataclass(frozen=True)
class Commonest:
    """Finds a text's candidates and keeps the commonest, so that cost stays linear in the text."""

    spans: Callable[[Text, Language], list[Span]] = noun_phrases
    limit: int = 400

    def __call__(self, text: Text, language: Language, lists: PhraseLists, top: int) -> Candidates:
        found = lists.candidates(text, self.spans(text, language), {})
        return found.commonest(max(self.limit, top))
