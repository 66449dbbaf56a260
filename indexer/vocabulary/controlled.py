"""Scoring the concepts of a controlled vocabulary, whose terms texts seldom write word for word.

A term is mentioned by its stems side by side in any order, as "control of robots" mentions "robot
control". It is also suggested, more weakly, if all of its stems occur anywhere in the text.
"""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from indexer.core.arrays import Floats, Hashes, Ints, find, group, spread
from indexer.extraction.method import Signals
from indexer.text.hashes import POWERS, hash_bags, hash_keys, in_document
from indexer.text.keys import phrase_key
from indexer.text.languages import Language
from indexer.text.tagged import Texts
from indexer.vocabulary.concepts import Concept
from indexer.vocabulary.mentions import (
    Mentions,
    PhraseTable,
    Sieve,
    Uses,
    is_acronym,
    may_mention,
    word_count,
)
from indexer.vocabulary.weights import weigh

QUALIFIER = re.compile(r"\s*\([^()]*\)\s*$")
"""As in "learning (artificial intelligence)"."""


class ControlledScorer:
    def __init__(self, concepts: Sequence[Concept], language: Language) -> None:
        self._language = language
        terms = [
            (place > 0, number, QUALIFIER.sub("", variant) or variant)
            for number, concept in enumerate(concepts)
            for place, variant in enumerate(concept.variants_in(language.code))
        ]
        terms.sort(key=lambda term: term[0])  # A preferred label outranks another's alternative.
        keys = [phrase_key(phrase, language.code) for _, _, phrase in terms]
        bags = [
            language.stems(key) or ([key] if is_acronym(term[2]) else [])
            for key, term in zip(keys, terms, strict=True)
        ]
        self._owners = np.array([number for _, number, _ in terms], np.intp)
        self._is_acronym = np.array([is_acronym(phrase) for _, _, phrase in terms], np.bool_)
        self._key_hashes = hash_keys(keys)[0]
        longest = max(map(word_count, keys), default=1) + 1
        self._table = PhraseTable(hash_bags(bags), longest=longest, by_stems=True)
        self._sizes = np.array(list(map(len, bags)), np.intp)
        rarest = (min(map(language.frequency, key.split()), default=0) for key in keys)
        self._rarity = -np.log10(np.fromiter(rarest, np.float64, len(keys)).clip(3e-7))
        self._scattered = ScatteredTerms(bags)

    def __call__(self, texts: Texts) -> tuple[Ints, Ints, Floats]:
        documents, concepts, signals = self.signals(texts)
        scores = weigh("controlled", signals)
        # Of a concept's terms, the best one speaks for it.
        order = np.argsort(-scores, kind="stable")
        best = np.sort(order[group((documents << 32 | concepts)[order]).firsts])
        return documents[best], concepts[best], scores[best]

    def signals(self, texts: Texts) -> tuple[Ints, Ints, Signals]:
        """For each term that a document mentions or suggests: document, concept and signals."""
        spans, terms = self._table.find(texts)
        kept = may_mention(texts, spans, self._is_acronym[terms])
        spans, terms = spans.only(kept), terms[kept]
        is_exact = texts.hashes(*spans) == self._key_hashes[terms]
        uses = Uses.of(Mentions.of(texts, spans, terms, is_exact, self._language))
        mentioned = uses.documents << 32 | uses.concepts

        documents, suggested, counts, in_title = self._scattered.find(texts)
        firsts, pairs = group(np.concatenate([mentioned, documents << 32 | suggested]))
        pair_ids = np.concatenate([mentioned, documents << 32 | suggested])[firsts]
        terms, as_words = pair_ids & 0xFFFFFFFF, pairs[len(mentioned) :]

        def column(places: Ints | slice, values: ArrayLike) -> Floats:
            filled = np.zeros(len(pair_ids))
            filled[places] = values
            return filled

        as_phrase, is_single = slice(len(mentioned)), self._sizes[terms] == 1
        return (
            pair_ids >> 32,
            self._owners[terms],
            {
                "mentioned": column(as_phrase, 1),
                "written as in the vocabulary": column(as_phrase, uses.mains > 0),
                "mentions": column(as_phrase, np.log(uses.counts)),
                "in the title": column(as_phrase, uses.in_title),
                "inside another term": column(as_phrase, uses.enclosed),
                "one word": is_single,
                "rarity of its rarest word": self._rarity[terms] - 4.5,
                "count of its least used word": column(as_words, np.log(counts)),
                "share of its words in the title": column(as_words, in_title),
            },
        )


class ScatteredTerms:
    """Finds the terms of several words whose stems are all somewhere in a document."""

    def __init__(self, bags: Sequence[Sequence[str]]) -> None:
        terms = [number for number, bag in enumerate(bags) if len(bag) > 1]
        used = Counter(stem for number in terms for stem in bags[number])
        # A term is looked up by the stem that the fewest others have, which keeps lists short.
        rarest = [sorted(bags[number], key=used.__getitem__) for number in terms]
        leads, seconds = (hash_bags([[stems[place]] for stems in rarest]) for place in (0, 1))
        order = leads.argsort(kind="stable")
        self._leads, self._seconds = leads[order], seconds[order]
        self._terms = np.array(terms, np.intp)[order]
        self._stems: Hashes = hash_bags([[stem] for bag in bags for stem in bag])
        self._edges = np.cumsum([0, *map(len, bags)])

    def find(self, texts: Texts) -> tuple[Ints, Ints, Ints, Floats]:
        """Documents, terms, the count of each one's least used stem, and its share in the title."""
        words = texts.traits["stems"].nonzero()[0]
        stems = texts.traits["stems"][words]
        ids, firsts, counts = np.unique(
            in_document(texts.documents[words], stems), return_index=True, return_counts=True
        )
        starts, ends = (self._leads.searchsorted(stems[firsts], side) for side in ("left", "right"))
        led, documents = (
            spread(starts, ends)[0],
            texts.documents[words[firsts]].repeat(ends - starts),
        )
        # Nearly all of those terms lack their second stem, which a sieve shows most quickly.
        kept = Sieve(ids * POWERS[1]).passes(in_document(documents, self._seconds[led]) * POWERS[1])
        terms, documents = self._terms[led[kept]], documents[kept]

        sizes = self._edges[terms + 1] - self._edges[terms]
        places, offsets = spread(self._edges[terms], self._edges[terms + 1])
        found, where = find(ids, in_document(documents.repeat(sizes), self._stems[places]))
        stem_counts, stem_in_title = np.zeros((2, len(places)), np.intp)
        stem_counts[found], stem_in_title[found] = (
            counts[where],
            texts.in_title[words[firsts[where]]],
        )
        least = np.minimum.reduceat(stem_counts, offsets)
        in_title = np.add.reduceat(stem_in_title, offsets) / sizes
        return documents[least > 0], terms[least > 0], least[least > 0], in_title[least > 0]
