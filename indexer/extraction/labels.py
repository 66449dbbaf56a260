"""Turning chosen candidates into keyphrases, with labels and relative scores."""

import itertools

import numpy as np

from indexer.core.arrays import Ints, changes, group, ranks
from indexer.core.documents import Keyphrase
from indexer.extraction.candidates import Candidates
from indexer.extraction.method import Ranking
from indexer.text.keys import finish
from indexer.text.tagged import Texts

LOWEST_SCORE = 1e-4
OCCURRENCES_READ = 12


def keyphrases(texts: Texts, ranking: Ranking, chosen: Ints) -> list[list[Keyphrase]]:
    """Each document's keyphrases. `chosen` runs document after document, best first."""
    documents = ranking.candidates.documents[chosen]
    scores = ranking.scores[chosen].astype(np.float64)
    scores /= np.maximum(scores[np.arange(len(chosen)) - ranks(documents)], 1e-30)
    scores[changes(documents)] = 1
    rows = zip(
        *labels(texts, ranking.candidates, chosen),
        scores.round(4).clip(LOWEST_SCORE).tolist(),
        strict=True,
    )
    found = list(map(tuple.__new__, itertools.repeat(Keyphrase), rows))  # As `_make`, but quicker.
    edges = documents.searchsorted(np.arange(len(texts) + 1)).tolist()
    return [found[start:end] for start, end in itertools.pairwise(edges)]


def labels(texts: Texts, candidates: Candidates, chosen: Ints) -> tuple[list[str], list[str]]:
    """For each chosen candidate, its commonest spelling and its key.

    A spelling counts for less in a heading, at the start of a sentence, in an oblique case, and
    as an alias.
    """
    places = np.full(len(candidates), -1)
    places[chosen] = np.arange(len(chosen))
    owners = places.take(candidates.owners)
    occurrences = (owners >= 0).nonzero()[0]
    occurrences = occurrences[np.argsort(owners[occurrences] << 32 | occurrences)]
    occurrences = occurrences[ranks(owners[occurrences]) < OCCURRENCES_READ]
    owners, starts, ends = (
        owners[occurrences],
        candidates.starts[occurrences],
        candidates.ends[occurrences],
    )

    in_heading = texts.count(texts.is_recased, starts, ends) > 0
    votes = np.where(in_heading, 1, np.where(texts.tagged(".", starts - 1), 5, 100)) * 10_000
    votes[texts.count(texts.traits["oblique"], starts, ends) > 0] //= 50
    votes[texts.ids(starts, ends) != candidates.ids[chosen][owners]] //= 10_000
    # A number from the spelling, added to the owner's, tells spellings of one candidate apart.
    spellings = group(texts.spellings(starts, ends) + owners.astype(np.uint64))
    totals = np.bincount(spellings.numbers, votes).astype(np.intp)
    best = np.zeros(len(chosen), np.intp)
    np.maximum.at(best, owners[spellings.firsts], totals << 24 | (2**24 - 1 - spellings.firsts))
    winners = 2**24 - 1 - (best & (2**24 - 1))

    spans = list(map(slice, starts[winners].tolist(), ends[winners].tolist(), strict=True))
    phrases = [("".join(words)).rstrip() for words in map(texts.written.__getitem__, spans)]
    keys = list(map(finish, map(" ".join, map(texts.keys.__getitem__, spans))))
    if candidates.full_keys:
        keys = list(
            map(candidates.full_keys.get, candidates.ids[chosen].tolist(), keys, strict=True)
        )
    if candidates.listed:
        given = map(candidates.listed.get, candidates.ids[chosen].tolist())
        phrases = [label or phrase for label, phrase in zip(given, phrases, strict=True)]
    return phrases, keys
