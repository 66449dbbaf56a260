"""How often an index has each word in a keyphrase, which says how much the word is a subject.

"Turbulence" mostly is and "interested" never is, though both may be just as rare.
"""

import math

from indexer.search import query
from indexer.search.collection import Collection
from indexer.search.model import Json

SAMPLE = 300
"""How many documents per shard are looked at."""


def topicality(collection: Collection, words: list[str]) -> dict[str, float]:
    """From 0 to 1, for each of the words that the index has."""
    known = collection.topical_words
    shares = {word: known[word] for word in words if word in known}
    unknown = [word for word in words if word not in shares]
    answers = collection.search_many([_sampling(collection, word) for word in unknown])
    for word, answer in zip(unknown, answers, strict=True):
        if documents := (sample := answer["aggregations"]["sample"])["doc_count"]:
            # Smoothed towards a typical word's share, for words that are too rare to judge.
            share = math.sqrt((sample["phrases"]["doc_count"] + 0.3) / (documents + 1))
            shares[word] = known[word] = share
    return {word: shares[word] for word in words if word in shares}


def _sampling(collection: Collection, word: str) -> Json:
    in_phrase = {"phrases": {"filter": query.phrase_match(collection, word)}}
    return {
        "query": query.combined(filter=[query.text_match(collection, word)]),
        "aggs": {"sample": {"sampler": {"shard_size": SAMPLE}, "aggs": in_phrase}},
        "size": 0,
        "track_total_hits": False,
        # This only saves time. Servers count hits differently under it, so the sampler counts.
        "terminate_after": SAMPLE,
    }
