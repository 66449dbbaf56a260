"""Each method's candidates, after the user's synonyms and blocked phrases."""

import bisect

import numpy as np

from indexer.extraction.acronyms import definitions
from indexer.extraction.candidates import (
    Candidates,
    grouped,
    nested_phrases,
    noun_phrases,
    span_key,
)
from indexer.extraction.chunks import chunks_and_entities
from indexer.extraction.keys import phrase_key, synonym_keys
from indexer.extraction.languages import LANGUAGES
from indexer.extraction.options import Options
from indexer.extraction.text import Text

MOST_NODES = 400
"""A paper's graph keeps the commonest candidates, so that cost is linear in the text."""
MOST_VECTORS = 5000

MODIFIER = np.isin(np.arange(128), list(b"NPJS"))
NOUN = np.isin(np.arange(128), list(b"NP"))
CONTENT = np.isin(np.arange(128), list(b"NPJDGM"))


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
        candidates = self.allowed(grouped(text, spans(text, self.language), self.synonyms))
        limit = MOST_VECTORS if method.startswith("sifrank") else MOST_NODES
        return candidates.commonest(max(limit, self.options.top))

    def index_terms(self, text: Text) -> Candidates:
        """Phrases that name a subject, with each acronym counted as its definition."""
        spans = nested_phrases(text, self.language)
        aliases: dict[str, str] = {}
        for acronym, span in definitions(text):
            key = span_key(text, *span)
            aliases.setdefault(acronym, self.synonyms.get(key, key))
            place = bisect.bisect_left(spans, span)
            if spans[place : place + 1] != [span]:
                spans.insert(place, span)
        candidates = self.allowed(grouped(text, spans, aliases | self.synonyms))
        starts, ends, owners = candidates.starts, candidates.ends, candidates.owners

        tags = np.append(text.codes(), ord("."))
        telling = np.append(0, np.cumsum(CONTENT[tags[:-1]] & ~text.traits["generic"]))
        is_telling = np.bincount(owners, telling[ends] > telling[starts], len(candidates)) > 0
        return candidates.only(is_telling)

    def allowed(self, candidates: Candidates) -> Candidates:
        if not self.blocked:
            return candidates
        return candidates.only(np.array([key not in self.blocked for key in candidates.keys], bool))
