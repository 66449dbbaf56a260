"""A page of hits, with titles and snippets cut by the server so that long texts stay there."""

import re
from collections.abc import Sequence

from indexer.search.collection import Collection
from indexer.search.model import BadRequest, Highlight, Hit, Json, Phrase
from indexer.search.query import words_in

MARK = "\ufdd0"
"""A noncharacter that surrounds each match. Unlike a tag, no page or terminal interprets it."""
SNIPPET_LENGTH = 260
TITLE_LENGTH = 300


def fetch(collection: Collection, body: Json, query: str = "") -> list[Hit]:
    body = {**body, "_source": collection.phrase_source, "track_total_hits": False}
    fields, titles = collection.text_fields, collection.titles
    # Servers refuse to highlight a field of over a million characters, and the setting that
    # lifts this has a different name on each. Such a page goes without snippets.
    for shown in (fields, [field for field in fields if field in titles]):
        try:
            answer = collection.search({**body, "highlight": _highlight(shown, titles, query)})
            break
        except BadRequest:
            continue
    else:
        answer = collection.search(body)
    return [_hit(collection, hit) for hit in answer["hits"]["hits"]]


def _highlight(fields: Sequence[str], titles: Sequence[str], query: str) -> Json:
    whole = {"number_of_fragments": 0, "no_match_size": TITLE_LENGTH}
    best = {
        "number_of_fragments": 1,
        "fragment_size": SNIPPET_LENGTH,
        "no_match_size": SNIPPET_LENGTH,
    }
    return {
        "fields": {field: whole if field in titles else best for field in fields},
        # Highlight only the user's words. Highlighted feedback words would look like mistakes.
        "highlight_query": words_in(fields, query) if query and fields else {"match_none": {}},
        "pre_tags": [MARK],
        "post_tags": [MARK],
    }


def _hit(collection: Collection, hit: Json) -> Hit:
    cuts = {field: " … ".join(texts) for field, texts in hit.get("highlight", {}).items()}
    titles = [cuts.pop(field) for field in collection.titles if field in cuts]
    title = _parts(titles[0] if titles else "", TITLE_LENGTH)
    best = max(cuts.values(), key=lambda cut: (cut.count(MARK), len(cut)), default="")
    if len(best) >= SNIPPET_LENGTH * 0.8 and best.rstrip(MARK)[-1:].isalnum():
        best += " …"  # The server cuts within a sentence without saying so.
    snippet = _parts(best, 2 * SNIPPET_LENGTH)
    return Hit(
        id=hit["_id"],
        score=hit["_score"],
        title="".join(title),
        snippet="".join(snippet),
        highlight=Highlight(title, snippet),
        keyphrases=[Phrase(*each) for each in collection.keyphrases(hit)],
        topics=collection.topics(hit),
    )


def _parts(cut: str, length: int) -> list[str]:
    text = re.sub(f"{MARK}([ -]){MARK}", r"\1", " ".join(cut.split()))  # One mark for a phrase.
    return (text[:length] + "…" * (len(text) > length)).split(MARK)
