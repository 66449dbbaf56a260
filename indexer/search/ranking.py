"""How index terms reorder the best matches of a text query.

They act in a `rescore`, which cannot change what matches and costs the same in any size of index.
"""

import math
from collections import Counter, defaultdict

from indexer.cluster.analysis import FOLDED
from indexer.search import query, vectors, words
from indexer.search.collection import Collection
from indexer.search.model import Json, RankingWeights
from indexer.search.topicality import topicality

WINDOW = 300
"""How many of each shard's best matches are reordered. It is the same for every page."""
FIRST_WINDOW = 100
"""How many are reordered in the first search, whose best hits give the feedback or vectors."""
PAIR = 3
"""The weight of two query words side by side in a keyphrase, relative to the boost."""
EXACT = 1.5
"""The weight of a whole top keyphrase in the query, relative to the boost."""
BROAD_QUERY = 5
"""From this many content words on, feedback and vectors have their whole weight."""
CONFIDENT = 0.9
"""Feedback fades as the third hit falls below this share of the best one's score."""
VECTOR_STEP = 0.01
"""Gains from vectors are rounded to this, so that hits can share a clause."""
FEEDBACK_DOCUMENTS = 5
FEEDBACK_WORDS = 30
SHARPNESS = 8
"""A hit with 90% of the best score gets 0.9 ** 8, or 43%, of the best hit's weight in feedback."""

CLAUSES = 900
"""OpenSearch and the smallest Elasticsearch node take 1,024 terms. The rest is for filters."""
MAX_KEYS = 100


def longest_query(collection: Collection) -> int:
    """The most words in a query. Each word counts as one term per field and sub-field."""
    fields = [field for group in collection.field_groups.values() for field in group]
    return max(CLAUSES // (len(fields) + len(collection.sub_fields(fields, FOLDED))), 1)


def ranked(collection: Collection, matching: Json, text: str, ranking: RankingWeights) -> Json:
    """A search body with the hits of `matching`, which holds the text match, best first."""
    # Half of the terms are for whole keys, and half for words in the source fields and the phrases.
    room = CLAUSES // 2 // (len(collection.searched) + 3)
    borrowed = min(FEEDBACK_WORDS, room // 2)
    asked = words.content_words(text, collection.language)
    counts = dict(Counter(asked).most_common(room - borrowed))
    # One word is a name or an identifier, which the text ranks well. Several describe a subject.
    breadth = min(max(len(asked) - 1, 0) / (BROAD_QUERY - 1), 1)
    topical = topicality(collection, list(counts)) if ranking.topic or ranking.feedback else {}
    signals = []
    if ranking.topic:
        for word, share in topical.items():
            signals.append(query.text_match(collection, word, ranking.topic * counts[word] * share))
    if ranking.boost and text:
        boost = ranking.boost * (1 + breadth) / 2
        signals += _boosts(collection, words.shortened(text, room - borrowed), boost)
    so_far = _rescored(collection, matching, signals, FIRST_WINDOW)
    if breadth and ranking.vector and vectors.has_vectors(collection):
        signals += _nearness(collection, so_far, text, ranking.vector * breadth)
    elif breadth and ranking.feedback and topical:
        total = ranking.feedback * breadth * sum(counts[word] for word in topical)
        phrase = [collection.field("phrase")]
        for word, share in _feedback(collection, so_far, borrowed).items():
            signals.append(query.text_match(collection, word, total * share, also=phrase))
    return _rescored(collection, matching, signals, WINDOW)


def _rescored(collection: Collection, matching: Json, signals: list[Json], window: int) -> Json:
    if not signals:
        return {"query": matching}
    rescore = {"rescore_query": query.combined(should=signals)}
    window = min(window, collection.rescore_limit)
    return {"query": matching, "rescore": {"window_size": window, "query": rescore}}


def _boosts(collection: Collection, text: str, boost: float) -> list[Json]:
    """Queries for the text as it was typed, and on keyphrases for words, pairs and whole keys."""
    pairs = words.pairs(text, collection.language)
    keys = words.keys_within(text, collection)[:MAX_KEYS]
    return [
        *query.word_for_word(collection, text),
        query.phrase_match(collection, text, boost),
        *(query.phrase_match(collection, pair, PAIR * boost, in_order=True) for pair in pairs),
        *(query.key_matches(collection, keys, EXACT * boost) if keys else ()),
    ]


def _nearness(collection: Collection, body: Json, text: str, weight: float) -> list[Json]:
    """Clauses that give the best hits their vectors' gains.

    The server then ranks and pages as ever, with no plugin, and every page sees the same gains.
    """
    best = {
        "size": min(FIRST_WINDOW, collection.rescore_limit),
        "_source": vectors.source(collection),
    }
    hits = collection.search({**body, **best, "track_total_hits": False})["hits"]["hits"]
    levels = defaultdict(list)
    for hit, gain in zip(hits, vectors.gains(collection, text, hits, weight), strict=True):
        levels[round(gain / VECTOR_STEP)].append(hit["_id"])
    return [
        query.fixed_score(ids, level * VECTOR_STEP * hits[0]["_score"])
        for level, ids in sorted(levels.items())
        if level
    ]


def _feedback(collection: Collection, body: Json, size: int) -> dict[str, float]:
    """The words of the best hits' keyphrases, with weights that sum to at most 1.

    This is a relevance model (Lavrenko and Croft, 2001), estimated from keyphrases alone.
    """
    best = {"size": FEEDBACK_DOCUMENTS, "_source": collection.phrase_source}
    weights: dict[str, float] = defaultdict(float)
    hits = collection.search({**body, **best, "track_total_hits": False})["hits"]["hits"]
    for hit in hits:
        for each in collection.keyphrases(hit):
            found = words.content_words(each.phrase, collection.language)
            for word in found:
                weights[word] += hit["_score"] ** SHARPNESS * math.sqrt(each.score / len(found))
    top = sorted(filter(weights.get, weights), key=lambda word: -weights[word])[:size]
    total = sum(weights[word] for word in top)
    doubt = min(hits[:3][-1]["_score"] / hits[0]["_score"] / CONFIDENT, 1) if top else 0
    return {word: doubt * weights[word] / total for word in top}
