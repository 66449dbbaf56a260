"""Choosing a document's topics from among the concepts that it mentions."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from indexer.core.arrays import Floats, Ints, best_first, changes, ranks
from indexer.core.documents import Topic
from indexer.extraction.method import Signals
from indexer.text.hashes import hash_keys
from indexer.text.keys import phrase_key
from indexer.text.languages import Language
from indexer.text.tagged import Texts
from indexer.vocabulary.concepts import Concept, Vocabulary
from indexer.vocabulary.controlled import ControlledScorer
from indexer.vocabulary.mentions import (
    Mentions,
    PhraseTable,
    Uses,
    is_acronym,
    may_mention,
    word_count,
)
from indexer.vocabulary.weights import weigh

MOST_TOPICS = 15
SURE_ODDS, ENCLOSED_TITLE_ODDS = 20.0, 1.17
NEUTRAL_WORTH, WORTH_PER_UNIT = 100, 10
"""A worth is a logarithm of odds, moved and scaled to a whole number that is not negative."""


class Assigner:
    """Gives each text its best concept, and all that score above zero."""

    def __init__(self, vocabulary: Vocabulary, language: Language) -> None:
        self._vocabulary, concepts = vocabulary, vocabulary.active
        self._topics: dict[int, Topic] = {}
        self._scorer = (ControlledScorer if vocabulary.is_closed else LearntScorer)(
            concepts, language
        )

    def __call__(self, texts: Texts) -> Iterator[list[Topic]]:
        documents, concepts, scores = self._scorer(texts)
        order = best_first(documents, scores)
        documents, concepts = documents[order], concepts[order]
        places = ranks(documents)
        kept = (places == 0) | ((scores[order] > 0) & (places < MOST_TOPICS))
        numbers = concepts[kept].tolist()
        for number in set(numbers).difference(self._topics):
            self._topics[number] = self._vocabulary.topic(self._vocabulary.active[number])
        topics = list(map(self._topics.__getitem__, numbers))
        edges = documents[kept].searchsorted(np.arange(len(texts) + 1)).tolist()
        return (topics[start:end] for start, end in itertools.pairwise(edges))


class LearntScorer:
    """Scores each pair of a document and a concept. Variants match by their keys."""

    def __init__(self, concepts: Sequence[Concept], language: Language) -> None:
        # Where two concepts list one phrase, the user's edit wins.
        order = sorted(range(len(concepts)), key=lambda number: not concepts[number].edited)
        pairs = [(number, each) for number in order for each in concepts[number].variants]
        keys = [phrase_key(variant, language.code) for _, variant in pairs]
        self._table = PhraseTable(
            hash_keys(keys)[0], longest=max((word_count(key) for key in keys), default=1)
        )
        self._owners = np.array([number for number, _ in pairs], np.intp)
        self._is_main = changes(self._owners)
        self._is_acronym = np.array([is_acronym(variant) for _, variant in pairs], np.bool_)
        self._odds = (np.array([each.worth for each in concepts]) - NEUTRAL_WORTH) / WORTH_PER_UNIT
        self._language = language

    def __call__(self, texts: Texts) -> tuple[Ints, Ints, Floats]:
        spans, variants = self._table.find(texts)
        kept = may_mention(texts, spans, self._is_acronym[variants])
        uses = Uses.of(
            Mentions.of(
                texts,
                spans.only(kept),
                self._owners[variants[kept]],
                self._is_main[variants[kept]],
                self._language,
            )
        )
        scores = self._odds[uses.concepts] + weigh("use", use_signals(uses)) + title_priority(uses)
        return uses.documents, uses.concepts, scores


def title_priority(uses: Uses) -> Floats:
    """A concept in the title is always a topic, unless it is only ever part of another."""
    odds = np.where(uses.enclosed < 1, SURE_ODDS, ENCLOSED_TITLE_ODDS)
    return np.where(uses.in_title, odds, 0.0)


def use_signals(uses: Uses) -> Signals:
    most = np.zeros(uses.documents.max(initial=0) + 1, np.intp)
    np.maximum.at(most, uses.documents, uses.counts)
    in_same_title = np.bincount(uses.documents, uses.in_title)[uses.documents]
    return {
        "in the title": uses.in_title,
        "in the title alone": uses.in_title & (uses.counts == 1),
        "others in the title": uses.in_title * np.log(in_same_title + 1),
        "one mention": uses.counts == 1,
        "mentions outside other topics": np.log(uses.counts * (1 - uses.enclosed) + 1),
        "mentions beside the most mentioned": np.log(uses.counts / most[uses.documents]),
        "inside another topic": uses.enclosed,
        "length of the text": np.log((uses.lengths + 10) / 150),
        "first position": np.log((uses.first + 10) / 50),
        "tagged as a noun phrase": uses.nouns,
        "stands whole": uses.wholes,
        "written as its first variant": uses.mains,
    }
