"""The default method's candidates: every noun phrase that names a subject, nested ones too."""

import numpy as np

from indexer.core.arrays import Bools, Ints, changes, spread
from indexer.extraction.candidates import Aliases, Candidates, Spans
from indexer.extraction.default.acronyms import definitions
from indexer.extraction.default.compounds import rarer_forms
from indexer.extraction.default.grammar import LONGEST, nested_phrases
from indexer.extraction.default.names import short_forms
from indexer.extraction.phrase_lists import PhraseLists
from indexer.text.languages import Language
from indexer.text.tagged import Texts


def index_terms(texts: Texts, language: Language, lists: PhraseLists, top: int) -> Candidates:
    """Phrases that name a subject, with their acronyms and other forms counted in."""
    acronyms, spelled_out = definitions(texts)
    names, full_names = short_forms(texts, language)
    spans = with_units(nested_phrases(texts, language.phrase), spelled_out)
    rarer, commoner = rarer_forms(texts, spans)
    short = _joined(Spans(names, names + 1), Spans(acronyms, acronyms + 1), rarer)
    full = _joined(full_names, spelled_out, commoner)
    aliases = None
    if len(short.starts):
        full_ids = texts.ids(*full)
        keys = map(texts.key, full.starts.tolist(), full.ends.tolist(), strict=True)
        aliases = Aliases(
            texts.ids(*short), full_ids, dict(zip(full_ids.tolist(), keys, strict=True))
        )
    candidates = lists.candidates(texts, spans, aliases)
    return candidates.only(names_a_subject(texts, candidates))


def _joined(*parts: Spans) -> Spans:
    return Spans(*map(np.concatenate, zip(*parts, strict=True)))


def with_units(spans: Spans, units: Spans) -> Spans:
    """Add spans that are phrases whatever their tags. They replace the spans that start inside."""
    if not len(units.starts):
        return spans
    kept = np.ones(len(spans.starts), np.bool_)
    kept[
        spread(spans.starts.searchsorted(units.starts), spans.starts.searchsorted(units.ends))[0]
    ] = False
    packed = np.concatenate([(starts << 32 | ends) for starts, ends in (spans.only(kept), units)])
    packed.sort()
    packed = packed[changes(packed)]
    return Spans(packed >> 32, packed & 0xFFFFFFFF)


def names_a_subject(texts: Texts, candidates: Candidates) -> Bools:
    """Mask out generic phrases such as "proposed method", and those that are doubtful and rare.

    A lone verb form is doubtful, and so is a phrase with a number or a code outside the title.
    """
    (starts, ends), recurs = candidates.spans, candidates.counts > 1
    lengths = ends - starts
    is_telling = texts.count(texts.tagged("NPJDGM") & ~texts.traits["generic"], starts, ends) > 0
    is_all_nouns = texts.count(texts.tagged("N"), starts, ends) == lengths
    has_others = np.bincount(candidates.documents)[candidates.documents] > 1
    is_verb = (lengths == 1) & ~recurs & texts.tagged("GM", starts) & has_others
    is_proven = candidates.counts > texts.count(texts.traits["doubt"], starts, ends)
    is_proven |= texts.in_title.take(starts)
    is_telling |= recurs & (lengths > 1) & is_all_nouns  # "time series"
    named: Bools = is_telling & is_proven & ~is_verb
    return named


def enclosing_counts(texts: Texts, candidates: Candidates) -> Ints:
    """For each candidate, the count of the commonest noun phrase that begins or ends with it.

    Phrases that occur once are left out, so the result is 0 or at least 2.
    """
    counts = candidates.counts.take(candidates.owners)
    recurring = (counts > 1).nonzero()[0]
    starts, ends, owners = (
        each.take(recurring) for each in (candidates.starts, candidates.ends, candidates.owners)
    )
    counts = counts.take(recurring) * (texts.tagged("NPJ", starts) & texts.tagged("NPJ", ends - 1))
    lengths = np.minimum(ends - starts, LONGEST + 1)
    by_start, by_end = np.zeros((2, len(texts.codes)), np.intp)
    enclosing = np.zeros(len(candidates), np.intp)
    for length in range(lengths.max(initial=0), 0, -1):
        these = (lengths == length).nonzero()[0]
        first, last, own = starts.take(these), ends.take(these), counts.take(these)
        before, after = by_start.take(first), by_end.take(last)
        np.maximum.at(enclosing, owners.take(these), np.maximum(before, after))
        by_start[first], by_end[last] = np.maximum(before, own), np.maximum(after, own)
    return enclosing
