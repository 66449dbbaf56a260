"""The papers' candidates: the longest noun phrases."""

import re

from indexer.extraction.candidates import LONGEST_RUN, RUN, Span
from indexer.text.languages import Language
from indexer.text.tagged import Text


def noun_phrases(text: Text, language: Language) -> list[Span]:
    """The papers' candidates: the longest runs of adjectives and nouns."""
    return [
        (run.start() + phrase.start(), run.start() + phrase.end())
        for run in RUN.finditer(text.tags)
        for phrase in re.finditer(language.noun_phrase, run[0])
        if len(phrase[0]) <= LONGEST_RUN
    ]
