"""Applying the user's synonyms and blocked phrases to the candidates of a batch."""

from dataclasses import replace

import numpy as np

from indexer.core.arrays import Hashes, find
from indexer.core.options import Options
from indexer.extraction.candidates import (
    Aliases,
    Candidates,
    Spans,
    grouped,
    repeats_nothing,
    resolve,
)
from indexer.text.hashes import UNNUMBERED, hash_keys, in_document
from indexer.text.keys import phrase_key, synonym_keys
from indexer.text.tagged import Texts


class PhraseLists:
    def __init__(self, options: Options) -> None:
        self._labels = {phrase_key(label, options.main_language): label for label in options.labels}
        synonyms = {key: key for key in self._labels} | synonym_keys(options)
        hashes = _unnumbered(hash_keys(list(synonyms))[0])
        order = hashes.argsort()
        self._synonyms, self._preferred = (
            hashes[order],
            np.array(list(synonyms.values()), object)[order],
        )
        self._preferred_hashes = hash_keys(self._preferred.tolist())[0]
        blocked = (phrase_key(phrase, options.main_language) for phrase in options.blocked)
        self._blocked = np.sort(
            _unnumbered(hash_keys([synonyms.get(key, key) for key in blocked])[0])
        )

    def candidates(self, texts: Texts, spans: Spans, aliases: Aliases | None = None) -> Candidates:
        """Group spans by key, leaving out blocked phrases and the spans inside them.

        `aliases` count as their full forms in one text only. The user's synonyms outrank them.
        """
        written = texts.ids(*spans)
        ids = resolve(written, aliases) if aliases else written.copy()
        full_keys = dict(aliases.full_keys) if aliases else {}
        listed: dict[int, str] = {}
        for looked_up in (ids, written) if len(self._synonyms) else ():
            found, places = find(self._synonyms, looked_up & UNNUMBERED)
            ids[found] = in_document(
                texts.documents[spans.starts[found]], self._preferred_hashes[places]
            )
            for id, key in zip(ids[found].tolist(), self._preferred[places], strict=True):
                full_keys[id], listed[id] = key, self._labels.get(key, "")
        if full_keys:
            kept = repeats_nothing(spans, ids, np.fromiter(full_keys, np.uint64))
            spans, ids = spans.only(kept), ids[kept]
        if len(blocked := find(self._blocked, ids & UNNUMBERED)[0]):
            reach = np.zeros(len(texts.codes), np.intp)
            np.maximum.at(reach, spans.starts[blocked], spans.ends[blocked])
            kept = spans.ends > np.maximum.accumulate(reach)[spans.starts]
            spans, ids = spans.only(kept), ids[kept]
        return replace(grouped(texts, spans, ids, full_keys), listed=listed)


def _unnumbered(hashes: Hashes) -> Hashes:
    return in_document(np.zeros(len(hashes), np.intp), hashes)
