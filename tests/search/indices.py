"""Indices whose keyphrases the test chooses."""

from elasticsearch import helpers

from indexer import Keyphrase
from indexer.cluster import settings
from indexer.cluster.analysis import sub_fields
from indexer.cluster.terms import terms_mapping, terms_value
from indexer.core.options import Options
from indexer.search import Searcher
from indexer.sinks import new_index
from indexer.text.keys import phrase_key

MARKUP = "<img src=x onerror=document.title='run'><b>bold</b>&amp;"

AWKWARD = {
    "composed": {"title": "Harbour lunch", "text": "The café opens at noon."},
    "decomposed": {"title": "Station lunch", "text": "Two cafe\u0301s face the station."},
    "unaccented": {"title": "Park lunch", "text": "A cafe stands by the pond."},
    "department": {"title": "Laptops", "text": "Ask IT for a new laptop."},
    "play": {"title": "To be or not to be", "text": "A prince hesitates."},
    "legacy": {"title": "The will", "text": "A lawyer reads aloud."},
    "a/b?c#d": {
        "text": "Otters hold hands while they sleep, so that none drifts from the raft at night."
    },
    "page": {
        "title": "Walruses",
        "text": f'<div class="{"x" * 400}"><p>The <b>walrus</b> eats clams &amp; snails.</p></div>',
        "url": "javascript:document.title='run'",
    },
    "long": {"title": "Long voyage", "text": "Row on. " * 130_000 + "At last a walrus. Row on."},
}


def fill(client, index, documents, *, fields=("title", "text"), shards=1, mapped=None, **options):
    """`documents` maps ids to (source or text, phrases). A phrase may be a whole `Keyphrase`."""
    options = Options(**options)
    layout = new_index.definition()
    layout["settings"]["number_of_shards"] = shards
    layout["mappings"]["properties"] |= {
        "title": {"type": "text", "fields": sub_fields(is_title=True)},
        "text": {"type": "text", "fields": sub_fields(is_title=False)},
        "index_terms": terms_mapping(options.main_language),
        **(mapped or {}),
    }
    client.indices.create(index=index, **layout)
    settings.save(client, index, settings.IndexSettings(options=options).with_fields(fields))

    def action(id, source, phrases):
        found = [
            each if isinstance(each, Keyphrase) else Keyphrase(each, key(each), 1.0)
            for each in phrases
        ]
        source = {"text": source} if isinstance(source, str) else source
        return {"_id": id, "_source": {**source, "index_terms": terms_value(found, hash="")}}

    def key(phrase):
        return phrase_key(phrase, options.main_language)

    actions = (action(id, *document) for id, document in documents.items())
    helpers.bulk(client, actions, index=index, refresh=True)
    return Searcher(client, index)


def ids(results):
    return [hit.id for hit in results.hits]
