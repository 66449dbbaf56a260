"""The papers' candidates: the longest noun phrases."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from indexer.extraction.candidates import LONGEST_RUN, Candidates, Spans
from indexer.extraction.phrase_lists import PhraseLists
from indexer.text.languages import Language
from indexer.text.tagged import Texts

RUN = re.compile("[NPJW]{1,41}")
"""Cutting long runs keeps the grammar's search linear in the text."""


def noun_phrases(texts: Texts, language: Language) -> Spans:
    """The longest runs of adjectives and nouns."""
    grammar = re.compile(language.noun_phrase)
    found = (
        each.span()
        for run in RUN.finditer(texts.tags)
        for each in grammar.finditer(texts.tags, *run.span())
    )
    return Spans.of([(start, end) for start, end in found if end - start <= LONGEST_RUN])


@dataclass(frozen=True)
class Commonest:
    """Finds candidates and keeps each text's commonest, so that cost stays linear in the text."""

    spans: Callable[[Texts, Language], Spans] = noun_phrases
    limit: int = 400

    def __call__(
        self, texts: Texts, language: Language, lists: PhraseLists, top: int
    ) -> Candidates:
        found = lists.candidates(texts, self.spans(texts, language))
        return found.only(found.best(found.counts, max(self.limit, top)))
