"""How index terms reorder the best matches of a text query.

They act in a `rescore`, which cannot change what matches and costs the same in any size of index.
"""

import math
from collections import Counter, defaultdict

from indexer.search import query, words
from indexer.search.collection import Collection
from indexer.search.model import Json, RankingWeights

WINDOW = 500
"""How many of each shard's best matches are reordered. It is the same for every page."""
PAIR = 3
"""The weight of two query words side by side in a keyphrase, relative to the boost."""
EXACT = 1.5
"""The weight of a whole top keyphrase in the query, relative to the boost."""
TOPIC_SAMPLE = 300
"""How many documents per shard are sampled to measure how topical a word is."""
FEEDBACK_DOCUMENTS = 5
FEEDBACK_WORDS = 30
SHARPNESS = 8
"""A hit with 90% of the best score gets 0.9 ** 8, or 43%, of the best hit's weight in feedback."""

CLAUSES = 900
"""OpenSearch and the smallest Elasticsearch node take 1,024 terms. The rest is for filters."""
MAX_KEYS = 100


def longest_query(collection: Collection) -> int:
    """The most words in a query. Each word counts as one term per field."""
    return max(CLAUSES // sum(map(len, collection.field_groups.values())), 1)


def ranked(collection: Collection, matching: Json, text: str, ranking: RankingWeights) -> Json:
    """A search body with the hits of `matching`, which holds the text match, best first."""
    # Half of the terms are for whole keys, and half for words in the source fields and the phrases.
    room = CLAUSES // 2 // (len(collection.settings.fields) + 3)
    borrowed = min(FEEDBACK_WORDS, room // 2)
    counts = dict(Counter(words.content_words(text, collection)).most_common(room - borrowed))
    topical = _topicality(collection, list(counts)) if ranking.topic or ranking.feedback else {}
    signals = []
    if ranking.topic:
        for word, share in topical.items():
            signals.append(query.text_match(collection, word, ranking.topic * counts[word] * share))
    if ranking.boost and text:
        signals += _boosts(collection, words.shortened(text, room - borrowed), ranking.boost)
    if ranking.feedback and topical:
        total = ranking.feedback * sum(counts[word] for word in topical)
        related = _feedback(collection, _rescored(collection, matching, signals), borrowed)
        phrase = [collection.field("phrase")]
        for word, share in related.items():
            signals.append(query.text_match(collection, word, total * share, also=phrase))
    return _rescored(collection, matching, signals)


def _rescored(collection: Collection, matching: Json, signals: list[Json]) -> Json:
    if not signals:
        return {"query": matching}
    rescore = {"rescore_query": query.combined(should=signals)}
    window = min(WINDOW, collection.rescore_limit)
    return {"query": matching, "rescore": {"window_size": window, "query": rescore}}


def _boosts(collection: Collection, text: str, boost: float) -> list[Json]:
    """Queries on a document's keyphrases: for single words, pairs of words and whole phrases."""
    pairs = words.pairs(text, collection)
    keys = words.keys_within(text, collection)[:MAX_KEYS]
    return [
        query.phrase_match(collection, text, boost),
        *(query.phrase_match(collection, pair, PAIR * boost, in_order=True) for pair in pairs),
        *(query.key_matches(collection, keys, EXACT * boost) if keys else ()),
    ]


def _topicality(collection: Collection, asked: list[str]) -> dict[str, float]:
    """For each word that the index has, from 0 to 1 by how often it is in a keyphrase.

    "Turbulence" mostly is and "interested" never is, though both may be just as rare.
    """

    def sampled(word: str) -> Json:
        in_phrase = {"phrases": {"filter": query.phrase_match(collection, word)}}
        return {
            "query": query.combined(filter=[query.text_match(collection, word)]),
            "aggs": {"sample": {"sampler": {"shard_size": TOPIC_SAMPLE}, "aggs": in_phrase}},
            "size": 0,
            "track_total_hits": False,
            # This only saves time. Servers count hits differently under it, so the sampler counts.
            "terminate_after": TOPIC_SAMPLE,
        }

    answers = collection.search_many([sampled(word) for word in asked])
    samples = (answer["aggregations"]["sample"] for answer in answers)
    return {
        # Smoothed towards a typical word's share, for words that are too rare to judge.
        word: math.sqrt((sample["phrases"]["doc_count"] + 0.3) / (sample["doc_count"] + 1))
        for word, sample in zip(asked, samples, strict=True)
        if sample["doc_count"]
    }


def _feedback(collection: Collection, body: Json, size: int) -> dict[str, float]:
    """The words of the best hits' keyphrases, with weights that sum to 1.

    This is a relevance model (Lavrenko and Croft, 2001), estimated from keyphrases alone.
    """
    best = {"size": FEEDBACK_DOCUMENTS, "_source": collection.phrase_source}
    weights: dict[str, float] = defaultdict(float)
    for hit in collection.search({**body, **best, "track_total_hits": False})["hits"]["hits"]:
        for each in collection.keyphrases(hit):
            found = words.content_words(each.phrase, collection)
            for word in found:
                weights[word] += hit["_score"] ** SHARPNESS * math.sqrt(each.score / len(found))
    top = sorted(filter(weights.get, weights), key=lambda word: -weights[word])[:size]
    total = sum(weights[word] for word in top)
    return {word: weights[word] / total for word in top}
