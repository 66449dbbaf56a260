"""Merging the forms of a corpus that are one topic."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from indexer.core.arrays import Ints
from indexer.vocabulary.survey import Survey

ODDS_RATIO = 2.0
"""Forms with one stem merge if they share documents this much more often than by chance.

"Cook" and "cooking" do. "Online communities" and "online communication" do not.
"""
AGREEMENT = 0.6
"""An acronym merges with the phrase that has this share of its definitions."""
SPELT_OUT = 0.6
"""The phrase then leads, if it is in this many documents for each that has the acronym."""


def leaders(survey: Survey, synonyms: Mapping[str, str]) -> Ints:
    """For each form, the one that leads its topic: the commonest as a noun phrase."""
    forms, mentions = survey.forms, survey.mentions
    size = len(forms.keys)
    pairs = np.unique(mentions.concepts.astype(np.int64) << 32 | mentions.documents)
    edges = (pairs >> 32).searchsorted(np.arange(size + 1))
    documents: list[Ints] = [(pairs[a:b] & 0xFFFFFFFF) for a, b in itertools.pairwise(edges)]
    strength = (
        np.bincount(mentions.concepts, mentions.is_alone + 0.05, size) * forms.is_candidate
    ).tolist()
    acronyms = list(defined(survey))
    for acronym, full in acronyms:
        if strength[full] and len(documents[full]) >= SPELT_OUT * len(documents[acronym]):
            strength[acronym] = 0
    leader = list(range(size))

    def root(form: int) -> int:
        while leader[form] != form:
            form = leader[form]
        return form

    for first, second in (
        *same_words(survey, strength, documents),
        *acronyms,
        *listed(survey, synonyms),
    ):
        weaker, stronger = sorted(
            (root(first), root(second)), key=lambda form: (strength[form], form)
        )
        leader[weaker] = stronger
    return np.array(list(map(root, range(size))), np.intp)


def same_words(
    survey: Survey, strength: list[float], documents: list[Ints]
) -> Iterator[tuple[int, int]]:
    """Pair forms with the same letters, and those that share their stems and their documents."""
    by_letters: dict[str, int] = {}
    by_stems = defaultdict(list)
    for form, (letters, stems) in enumerate(
        zip(survey.forms.letters, survey.forms.stems.tolist(), strict=True)
    ):
        if letters:
            if (other := by_letters.setdefault(letters, form)) != form:
                yield other, form
            by_stems[stems].append(form)
    for forms in (forms for stems, forms in by_stems.items() if stems and len(forms) > 1):
        first, *others = sorted(forms, key=lambda form: -strength[form])
        for other in others if strength[first] else ():
            if odds_ratio(documents[first], documents[other], survey.documents) >= ODDS_RATIO:
                yield first, other


def odds_ratio(first: Ints, second: Ints, total: int) -> float:
    """How much likelier a document is to have one form if it has the other."""
    both = len(np.intersect1d(first, second, assume_unique=True))
    only_first, only_second = len(first) - both, len(second) - both
    return (
        both
        * (total - both - only_first - only_second)
        / ((only_first + 0.5) * (only_second + 0.5))
    )


def defined(survey: Survey) -> Iterator[tuple[int, int]]:
    totals: Counter[int] = Counter()
    for (acronym, _), count in survey.acronyms.items():
        totals[acronym] += count
    for (acronym, full), count in survey.acronyms.items():
        # A word such as "cost" can be defined as an acronym, and still mostly be the word.
        if count >= AGREEMENT * totals[acronym] and not survey.forms.spellings[acronym].islower():
            yield acronym, full


def listed(survey: Survey, synonyms: Mapping[str, str]) -> Iterator[tuple[int, int]]:
    first_of: dict[str, int] = {}
    for form, key in enumerate(survey.forms.keys):
        if key in synonyms:
            yield first_of.setdefault(synonyms[key], form), form
