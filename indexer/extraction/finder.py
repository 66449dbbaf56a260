"""Each method's candidates, after the user's synonyms and blocked phrases."""

import bisect

import numpy as np

from indexer.arrays import Bools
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
from indexer.extraction.tagging.tags import among
from indexer.extraction.text import Text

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
        return candidates.only(names_a_subject(text, candidates))

    def allowed(self, candidates: Candidates) -> Candidates:
        if not self.blocked:
            return candidates
        return candidates.only(np.array([key not in self.blocked for key in candidates.keys], bool))


def names_a_subject(text: Text, candidates: Candidates) -> Bools:
    """False for "results" and "proposed method", and for a verb form that occurs once alone."""
    places, recurs = candidates.places, candidates.counts > 1
    tags = text.codes[places]
    is_single = places[:, 0] == places[:, -1]
    is_telling = (among("NPJDGM")[tags] & ~text.traits["generic"][places]).any(1)
    is_compound = recurs & ~is_single & (tags == ord("N")).all(1)  # "time series"
    is_verb = is_single & ~recurs & among("GM")[tags[:, 0]] & (len(candidates) > 1)
    named: Bools = (is_telling | is_compound) & ~is_verb
    return named
