"""Each method's candidates, after the user's synonyms and blocked phrases."""

import bisect
import itertools

import numpy as np

from indexer.core.options import Options
from indexer.extraction.candidates import Candidates, Span, grouped, span_key
from indexer.extraction.default.acronyms import definitions
from indexer.extraction.default.candidates import names_a_subject, nested_phrases
from indexer.extraction.default.names import short_forms
from indexer.extraction.papers.candidates import noun_phrases
from indexer.extraction.papers.chunks import chunks_and_entities
from indexer.text.keys import phrase_key, synonym_keys
from indexer.text.languages import LANGUAGES
from indexer.text.tagged import Text

MOST_NODES = 400
"""A paper's graph keeps the commonest candidates, so that cost is linear in the text."""
MOST_VECTORS = 5000


class Finder:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.language = LANGUAGES[options.language]
        self.synonyms = synonym_keys(options)
        blocked = (phrase_key(phrase, options.language) for phrase in options.blocked)
        self.blocked = {self.synonyms.get(key, key) for key in blocked}

    def find(self, text: Text) -> Candidates:
        method = self.options.method
        if method == "default":
            return self.index_terms(text)
        spans = chunks_and_entities if method == "key2vec" else noun_phrases
        candidates = self.allowed(text, spans(text, self.language), self.synonyms)
        limit = MOST_VECTORS if method.startswith("sifrank") else MOST_NODES
        return candidates.commonest(max(limit, self.options.top))

    def index_terms(self, text: Text) -> Candidates:
        """Phrases that name a subject, with acronyms and short names counted as the full form."""
        spans = nested_phrases(text, self.language)
        aliases = {short: self.synonyms.get(k, k) for short, k in short_forms(text, self.language)}
        for acronym, span in definitions(text):
            key = span_key(text, *span)
            aliases.setdefault(acronym, self.synonyms.get(key, key))
            # The definition stands whole, whatever the grammar says, in place of its parts.
            inside = slice(*(bisect.bisect_left(spans, (edge, 0)) for edge in span))
            spans[inside] = [span]
        candidates = self.allowed(text, spans, aliases | self.synonyms)
        return candidates.only(names_a_subject(text, candidates))

    def allowed(self, text: Text, spans: list[Span], aliases: dict[str, str]) -> Candidates:
        """Group the spans, less blocked phrases and the fragments that would take their place."""
        found = grouped(text, spans, aliases)
        if self.blocked.isdisjoint(found.keys):
            return found
        is_blocked = np.array([key in self.blocked for key in found.keys])[found.owners]
        reach = np.zeros(len(text.tags), np.intp)
        np.maximum.at(reach, found.starts[is_blocked], found.ends[is_blocked])
        is_free = found.ends > np.maximum.accumulate(reach)[found.starts]
        return grouped(text, list(itertools.compress(spans, is_free)), aliases)
