"""Find the names that a text shortens: "Ada Lovelace", and from then on "Lovelace"."""

import re
from collections import defaultdict
from collections.abc import Iterator

from indexer.extraction.candidates import span_key
from indexer.text.languages import Language
from indexer.text.tagged import Text

NAME = re.compile("P+")


def short_forms(text: Text, language: Language) -> Iterator[tuple[str, str]]:
    """Each short form's key with its full name's, where only one name can be meant."""
    if "PP" not in text.tags:
        return
    full: dict[str, set[str]] = defaultdict(set)
    shortened: dict[str, bool] = {}
    for name in NAME.finditer(text.tags, text.title_length):
        start, end = name.span()
        last = text.keys[end - 1]
        if end - start == 1:
            shortened.setdefault(last, last in full and not text.traits["acronym"][start])
        else:
            full[last].add(span_key(text, end - 2, end))
            shortened[text.keys[start]] = False  # It leads a name, as in "Google Maps".
    for key in filter(shortened.__getitem__, shortened):
        name_key, *others = full[key]
        # "Africa" is not short for "South Africa".
        if not others and name_key.partition(" ")[0] not in language.regions:
            yield key, name_key
