"""Facets: choose keys, count them exactly, and give each a readable label."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from indexer.core.batching import batched
from indexer.search.collection import Collection
from indexer.search.model import MAX_TYPED, Json, Order
from indexer.search.query import combined
from indexer.search.words import is_unspaced
from indexer.vocabulary import Vocabulary

Counts = dict[str, int]

SAMPLES: dict[Order, int] = {"count": 5000, "significance": 200}
"""How many of each shard's best hits the keys are chosen from. The rest are slow and noisy."""
LABEL_SAMPLE = 3
MOST_LABELS = 2000


def offer(collection: Collection, query: Json, *, size: int, order: Order) -> tuple[int, Counts]:
    """How many documents match `query`, and how many of them have each of the best keys."""
    field = collection.facet_field
    # Take twice as many keys, because their order in the sample may differ from the true order.
    chosen: Json = {"terms": {"field": field, "size": 2 * size}}
    if order == "significance":
        twice = {"min_doc_count": 2, "shard_min_doc_count": 2}
        chosen = {"significant_terms": {"field": field, "size": size, **twice}}
    sample = {"sampler": {"shard_size": SAMPLES[order]}, "aggs": {"keys": chosen}}
    hits, found = _aggregate(collection, query, {"sample": sample} if size else {})
    if not found:
        return hits, {}
    keys = found["sample"]["keys"]
    if order == "count":
        whole = found["sample"]["doc_count"] == hits and field == collection.filter_field
        return hits, _commonest(collection, query, keys, size, whole=whole)
    # Nothing is significant when the hits are too few to share a key.
    if not keys["buckets"]:
        return offer(collection, query, size=size, order="count")
    return hits, recount(collection, query, list(_counted(keys)))


def find(
    collection: Collection, query: Json, wanted: str | list[str], *, size: int
) -> tuple[int, Counts]:
    """Like `offer`, but for the commonest of the wanted values: a pattern's, or those listed."""
    keys = {"terms": {"field": collection.filter_field, "size": size, "include": wanted}}
    hits, found = _aggregate(collection, query, {"keys": keys} if size and wanted else {})
    return hits, _commonest(collection, query, found["keys"], size, whole=True) if found else {}


def total(collection: Collection, query: Json) -> int:
    return _aggregate(collection, query, {})[0]


def recount(collection: Collection, query: Json, keys: Sequence[str], field: str = "") -> Counts:
    """For each key, the number of hits that its filter returns."""
    if not keys:
        return {}
    field = field or collection.filter_field
    narrowed = combined(filter=[query, {"terms": {field: keys}}])
    these = {"terms": {"field": field, "include": keys, "size": len(keys)}}
    found = _counted(_aggregate(collection, narrowed, {"keys": these})[1]["keys"])
    return {key: found.get(key, 0) for key in keys}


def labels(collection: Collection, keys: Iterable[str]) -> dict[str, str]:
    """The commonest label among a few documents, for each of `keys` that the index has.

    The sample does not depend on the query, so a label stays the same as a search is narrowed.
    """
    keys = list(keys)
    sample = {"size": LABEL_SAMPLE, "track_total_hits": False, "_source": collection.phrase_source}
    answers = collection.search_many(
        [{"query": {"term": {collection.field("key"): key}}, **sample} for key in keys]
    )
    found = {}
    for key, answer in zip(keys, answers, strict=True):
        phrases = (each for hit in answer["hits"]["hits"] for each in collection.keyphrases(hit))
        if seen := Counter(each.phrase for each in phrases if each.key == key):
            label = max(seen, key=lambda label: (seen[label], label.islower()))
            # A capital that some documents lack only marks the start of a sentence.
            found[key] = uncapped if (uncapped := label[:1].lower() + label[1:]) in seen else label
    return found


def counted_vocabulary(collection: Collection) -> Vocabulary:
    """The collection's vocabulary, with the number of documents that have each topic now."""
    vocabulary = collection.vocabulary
    assert vocabulary
    counts: Counts = {}
    for labels in batched((each.label for each in vocabulary.active), max_count=MOST_LABELS):
        counts |= recount(collection, {"match_all": {}}, labels, collection.facet_field)
    concepts = (each._replace(documents=counts.get(each.label, 0)) for each in vocabulary.concepts)
    return Vocabulary(tuple(concepts), vocabulary.language, vocabulary.is_closed)


def starting_with(collection: Collection, typed: str, *, any_word: bool) -> str | list[str]:
    """The facets that start with what was typed: a list of topics, or a pattern over keys."""
    pattern = _key_pattern(collection, typed, any_word=any_word or bool(collection.vocabulary))
    if not collection.vocabulary:
        return pattern
    matches = re.compile(pattern).fullmatch
    found = {each for key, each in collection.vocabulary.by_key.items() if matches(key)}
    return [
        each.label for each in sorted(found, key=lambda each: (-each.documents, each))[:MOST_LABELS]
    ]


def _key_pattern(collection: Collection, typed: str, *, any_word: bool) -> str:
    """A regular expression, for Lucene and Python alike, in which typed characters are literal."""
    typed = typed.strip()[:MAX_TYPED]
    *before, last = typed.replace("-", " ").split() or [typed]
    start = f"{collection.key(' '.join(before))} {last.lower()}".strip()
    choices = [f"{_literal(start)}.*"]
    if last:
        # The last word may also be a plural, whole or nearly: "studie" is no start of "study".
        whole = (collection.key(" ".join([*before, last + ending])) for ending in ("", "s"))
        choices += (f"{_literal(key)}( .*)?" for key in whole if key)
    earlier_words = ".*" if is_unspaced(typed) else "(.* )?"
    return f"{earlier_words * any_word}({'|'.join(choices)})"


def _literal(text: str) -> str:
    return re.sub(r"([^\w ])", r"\\\1", text)


def _aggregate(collection: Collection, query: Json, aggregations: Json) -> tuple[int, Json]:
    body = {"query": query, "size": 0, "track_total_hits": True, "aggs": aggregations}
    answer = collection.search(body)
    return answer["hits"]["total"]["value"], answer.get("aggregations", {})


def _commonest(
    collection: Collection, query: Json, keys: Json, size: int, *, whole: bool
) -> Counts:
    counts = _counted(keys)
    # Each shard reports only its own commonest keys, so even a sum over all hits can fall short.
    if not whole or keys["doc_count_error_upper_bound"]:
        counts = recount(collection, query, list(counts))
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:size])


def _counted(keys: Json) -> Counts:
    return {bucket["key"]: bucket["doc_count"] for bucket in keys["buckets"]}
