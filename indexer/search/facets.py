"""Facets: choose keys, count them exactly, and give each a readable label."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from indexer.search.collection import Collection
from indexer.search.model import MAX_TYPED, Json, Order
from indexer.search.words import UNSPACED

SIGNIFICANCE_SAMPLE = 200
"""Significance is judged on this many best hits a shard, as the tail of a match is mostly noise."""
LABEL_SAMPLE = 3


def counts(
    collection: Collection, query: Json, *, size: int, order: Order = "count", typed: str = ""
) -> tuple[int, dict[str, int]]:
    """How many documents match `query`, and how many of them have each of the best keys."""
    keys: Json = {"field": collection.field("key"), "size": size}
    if typed := typed.strip()[:MAX_TYPED]:
        keys["include"] = _word_starting_with(collection, typed)
    aggregations: Json = {"keys": {"terms": keys}}
    if order == "significance":
        significant = {"keys": {"significant_terms": {**keys, "min_doc_count": 2}}}
        aggregations["best"] = {"sampler": {"shard_size": SIGNIFICANCE_SAMPLE}, "aggs": significant}
    body = {"query": query, "size": 0, "track_total_hits": True}
    answer = collection.ask({**body, "aggs": aggregations} if size else body)
    total, found = answer["hits"]["total"]["value"], answer.get("aggregations")
    if not found:
        return total, {}
    # Nothing is significant when the hits are the whole index, or too few to share a key.
    if "best" in found and (significant_keys := _counted(found["best"]["keys"])):
        return total, recount(collection, query, list(significant_keys))
    # Each shard reports only its own commonest keys, so a sum can miss some shards' share.
    if found["keys"]["doc_count_error_upper_bound"]:
        exact = recount(collection, query, list(_counted(found["keys"])))
        return total, dict(sorted(exact.items(), key=lambda item: (-item[1], item[0])))
    return total, _counted(found["keys"])


def recount(collection: Collection, query: Json, keys: Sequence[str]) -> dict[str, int]:
    """For each key, the number of hits that its filter returns."""
    if not keys:
        return {}
    field = collection.field("key")
    answer = collection.ask(
        {
            "query": {"bool": {"filter": [query, {"terms": {field: keys}}]}},
            "size": 0,
            "aggs": {"keys": {"terms": {"field": field, "include": keys, "size": len(keys)}}},
        }
    )
    found = _counted(answer["aggregations"]["keys"])
    return {key: found.get(key, 0) for key in keys}


def labels(collection: Collection, keys: Iterable[str]) -> dict[str, str]:
    """The commonest label among a few documents, for each of `keys` that the index has.

    The sample does not depend on the query, so a label stays the same as a search is narrowed.
    """
    keys = list(keys)
    sample = {"size": LABEL_SAMPLE, "track_total_hits": False, "_source": collection.phrase_source}
    answers = collection.ask_many(
        [{"query": {"term": {collection.field("key"): key}}, **sample} for key in keys]
    )
    found = {}
    for key, answer in zip(keys, answers, strict=True):
        phrases = (each for hit in answer["hits"]["hits"] for each in collection.keyphrases(hit))
        if seen := Counter(each.phrase for each in phrases if each.key == key):
            found[key] = max(seen, key=lambda label: (seen[label], label.islower()))
    return found


def _counted(aggregation: Json) -> dict[str, int]:
    return {bucket["key"]: bucket["doc_count"] for bucket in aggregation["buckets"]}


def _word_starting_with(collection: Collection, typed: str) -> str:
    """A Lucene regular expression over keys, in which every typed character is literal."""
    *before, last = typed.replace("-", " ").split() or [typed]
    start = f"{collection.key(' '.join(before))} {last.lower()}".strip()
    # The last word may also be a plural, whole or nearly: "studie" is no start of "study".
    whole = (collection.key(" ".join([*before, last + ending])) for ending in ("", "s"))
    choices = [f"{_literal(start)}.*", *(f"{_literal(key)}( .*)?" for key in whole if key)]
    earlier_words = ".*" if re.match(f"[{UNSPACED}]", typed) else "(.* )?"
    return f"{earlier_words}({'|'.join(choices)})"


def _literal(text: str) -> str:
    return re.sub(r"([^\w ])", r"\\\1", text)
