"""Choosing an index's main language, for its doubtful texts and for the analyzer of its terms."""

import logging
from dataclasses import replace

from elasticsearch import Elasticsearch

from indexer.changes import reader
from indexer.cluster import stored, texts
from indexer.cluster.catalog import Index
from indexer.cluster.settings import IndexSettings

log = logging.getLogger(__name__)

DOCUMENTS = 100


def choose(
    client: Elasticsearch, index: Index, settings: IndexSettings, *, is_first: bool
) -> IndexSettings:
    """Settings with the main language. Changing it is costly, so that takes a clear majority."""
    from indexer.text.detection import main_language
    from indexer.text.languages import LANGUAGES

    if not settings.fields or not settings.enabled:
        return settings
    stored.refresh(client, index)
    sample = reader.random_share(client, index, DOCUMENTS / max(stored.count(client, index), 1))
    documents = (texts.document(each.source, settings) for each in sample)
    earlier = settings.options.fallback_language
    code = main_language(documents, None if is_first else earlier)
    if code != earlier:
        log.info("The main language of %s is %s.", index.name, LANGUAGES[code].name)
    return replace(settings, options=replace(settings.options, fallback_language=code))
