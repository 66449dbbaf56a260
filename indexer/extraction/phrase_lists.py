"""Applying the user's synonyms and blocked phrases to a text's candidates."""

import itertools
from collections.abc import Mapping

import numpy as np

from indexer.core.options import Options
from indexer.extraction.candidates import Candidates, Span, grouped
from indexer.text.keys import phrase_key, synonym_keys
from indexer.text.tagged import Text


class PhraseLists:
    def __init__(self, options: Options) -> None:
        self.synonyms = synonym_keys(options)
        blocked = (phrase_key(phrase, options.language) for phrase in options.blocked)
        self.blocked = set(map(self.preferred, blocked))

    def preferred(self, key: str) -> str:
        """The key of the first phrase in this key's group of synonyms, or else the key itself."""
        return self.synonyms.get(key, key)

    def candidates(self, text: Text, spans: list[Span], aliases: Mapping[str, str]) -> Candidates:
        """Group spans by key, leaving out blocked phrases and the spans inside them.

        `aliases` maps keys that mean the same in this text only. The user's synonyms outrank them.
        """
        merged = {**aliases, **self.synonyms} if aliases else self.synonyms
        found = grouped(text, spans, merged)
        if self.blocked.isdisjoint(found.keys):
            return found
        is_blocked = np.array([key in self.blocked for key in found.keys])[found.owners]
        reach = np.zeros(len(text.tags), np.intp)
        np.maximum.at(reach, found.starts[is_blocked], found.ends[is_blocked])
        is_free = found.ends > np.maximum.accumulate(reach)[found.starts]
        return grouped(text, list(itertools.compress(spans, is_free)), merged)
