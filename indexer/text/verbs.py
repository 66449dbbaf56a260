"""Correcting the tagger's commonest mistake in English, which is to take a verb in -s for a plural.

Five words cannot tell "the package ships with" from "the package names in". The clause can: it
needs a verb, and an article such as "a" cannot go with a plural.
"""

import re

from indexer.text.languages import Language
from indexer.text.tagged import Texts

# Both read tags. The first runs backwards from the word before the doubtful one.
SUBJECT = re.compile(r"[NP][JWDGNP]{0,3}T")
REST_OF_CLAUSE = re.compile(r"(?:IV|[^V.,(KR])*+")
LONGEST_SUBJECT = 5


def find_missed_verbs(texts: Texts, language: Language) -> None:
    """Retag those verbs in `texts.codes`."""
    places = texts.traits["may be a verb"].nonzero()[0]
    places = places[texts.tagged("NM", places) & texts.tagged("NP", places - 1)]
    places = places[~texts.traits["may be a verb"][places - 1] & ~texts.in_title[places]]
    tags = texts.codes.tobytes().decode() if len(places) else ""
    for place in places.tolist():
        if not (subject := SUBJECT.match(tags[max(place - LONGEST_SUBJECT, 0) : place][::-1])):
            continue
        article = place - subject.end()
        is_singular = texts.keys[article] in language.singular_articles
        if (is_singular and tags[place + 1] not in "NP") or _lacks_a_verb(
            tags, article, place, is_subordinate=texts.keys[article - 1] in language.subordinators
        ):
            texts.codes[place] = ord("V")


def _lacks_a_verb(tags: str, article: int, place: int, *, is_subordinate: bool) -> bool:
    """Whether a clause starts at the article, and has no verb unless the word at `place` is one."""
    rest = REST_OF_CLAUSE.match(tags, place + 1)
    assert rest
    if "V" in tags[rest.end() : rest.end() + 1 + (tags[rest.end()] == "R")]:
        return False
    starts_a_clause = tags[article - 1] in ".,N" or tags[article - 2 : article] == ",K"
    return is_subordinate or (starts_a_clause and bool(rest[0]))
