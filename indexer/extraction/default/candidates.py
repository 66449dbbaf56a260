"""The default method's candidates: every noun phrase that names a subject, nested ones too."""

import bisect
import functools
import re
from collections.abc import Iterable

import numpy as np

from indexer.core.arrays import Bools, Ints
from indexer.extraction.candidates import RUN, Candidates, Span, span_key
from indexer.extraction.default.acronyms import definitions
from indexer.extraction.default.names import short_forms
from indexer.extraction.phrase_lists import PhraseLists
from indexer.text.languages import Language
from indexer.text.tagged import Text
from indexer.text.tags import among

LONGEST = 6
"""The most words in a phrase of the default method."""
MOST_SPANS = 700_000
"""No prose within the length limit has this many spans. A text of only nouns could fill memory."""


def index_terms(text: Text, language: Language, lists: PhraseLists, top: int) -> Candidates:
    """Phrases that name a subject, with acronyms and short names counted as the full form."""
    spans = nested_phrases(text, language)
    aliases = {short: lists.preferred(full) for short, full in short_forms(text, language)}
    for acronym, span in definitions(text):
        aliases.setdefault(acronym, lists.preferred(span_key(text, *span)))
        # An acronym's definition replaces the spans inside it, whatever the grammar says.
        inside = slice(*(bisect.bisect_left(spans, (edge, 0)) for edge in span))
        spans[inside] = [span]
    candidates = lists.candidates(text, spans, aliases)
    return candidates.only(names_a_subject(text, candidates))


def enclosing_counts(text: Text, candidates: Candidates) -> Ints:
    """For each candidate, the count of the commonest noun phrase that begins or ends with it."""
    starts, ends, owners = candidates.starts, candidates.ends, candidates.owners
    lengths = ends - starts
    is_solid = among("NPJ")[text.codes[starts]] & among("NPJ")[text.codes[ends - 1]]
    counts = candidates.counts[owners] * is_solid
    # Rows run from long to short, so a running maximum reaches all that are longer.
    longest = lengths.max(initial=0) + 1
    table = np.zeros((longest, 2, len(text.codes)), np.int32)
    table[longest - lengths, 0, starts] = table[longest - lengths, 1, ends] = counts
    table = np.maximum.accumulate(table, out=table)
    longer = longest - lengths - 1
    enclosing = np.zeros(len(candidates), np.int32)
    np.maximum.at(enclosing, owners, np.maximum(table[longer, 0, starts], table[longer, 1, ends]))
    return enclosing


def nested_phrases(text: Text, language: Language) -> list[Span]:
    """Every span that the language's grammar allows, those inside longer ones too."""
    spans: list[Span] = []
    for run in RUN.finditer(text.tags):
        offset, end = run.span()
        in_run = matches(language.phrase, run[0], text.tags[end : end + 1] == "T")
        spans += [(offset + a, offset + b) for a, b in in_run]
        if len(spans) > MOST_SPANS:
            break
    return spans


@functools.lru_cache(20_000)
def matches(grammar: str, tags: str, has_object: bool) -> Iterable[Span]:
    """The spans of `tags` that match the grammar.

    A verb form can end a phrase, as in "machine learning", unless an object follows it.
    """
    pattern = re.compile(grammar)
    last = len(tags) - (has_object and tags[-1] in "GM")
    return [
        (start, end)
        for start in range(last)
        for end in range(start + 1, min(start + LONGEST, last) + 1)
        if pattern.fullmatch(tags, start, end)
    ]


def names_a_subject(text: Text, candidates: Candidates) -> Bools:
    """Mask out generic phrases such as "proposed method", and lone verb forms that occur once."""
    places, recurs = candidates.places, candidates.counts > 1
    tags = text.codes[places]
    is_single = places[:, 0] == places[:, -1]
    is_telling = (among("NPJDGM")[tags] & ~text.traits["generic"][places]).any(1)
    is_compound = recurs & ~is_single & (tags == ord("N")).all(1)  # "time series"
    is_verb = is_single & ~recurs & among("GM")[tags[:, 0]] & (len(candidates) > 1)
    named: Bools = (is_telling | is_compound) & ~is_verb
    return named
