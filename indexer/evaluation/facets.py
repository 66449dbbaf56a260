"""How well topics work as facets, against the tags that people gave the same documents."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from indexer.reading.labels import Labelled
from indexer.text.stems import tag_key

COMMON_TAG, USED_TAG = 10, 3
"""The numbers of documents that make a tag common, and that make it count among the top 50."""
TITLE_FACETS = 200


class FacetScores(NamedTuple):
    recall: float
    """Of the documents that have a common tag and also say it, the percentage with that facet."""
    precision: float
    """Of the documents that get a common tag as a facet, the percentage that people tagged so."""
    titles: float
    """Of the titles that say one of the 200 commonest facets, the percentage that get it."""
    top50: int
    """How many of the 50 commonest facets people used as a tag."""
    each: float
    """The mean number of facets per document."""
    empty: float
    """The percentage of documents with none."""


def score_facets(labelled: Sequence[Labelled], facets: Sequence[Sequence[str]]) -> FacetScores:
    tags = [set(map(tag_key, each.keyphrases)) for each in labelled]
    ours = [set(map(tag_key, labels)) - {""} for labels in facets]
    tagged, given = (Counter(key for own in keys for key in own) for keys in (tags, ours))
    common = {tag for tag, count in tagged.items() if count >= COMMON_TAG}
    ranked = sorted(given, key=lambda facet: (-given[facet], facet))
    found, right, titled = [], [], []
    for ((text, title), _), wanted, got in zip(labelled, tags, ours, strict=True):
        in_title = f" {tag_key(title)} "
        anywhere = f"{in_title}| {tag_key(text)} "
        found += [tag in got for tag in wanted & common if f" {tag} " in anywhere]
        right += [facet in wanted for facet in got & common]
        titled += [facet in got for facet in ranked[:TITLE_FACETS] if f" {facet} " in in_title]
    return FacetScores(
        recall=_percent(found),
        precision=_percent(right),
        titles=_percent(titled),
        top50=sum(tagged[facet] >= USED_TAG for facet in ranked[:50]),
        each=round(sum(map(len, ours)) / len(ours), 1),
        empty=_percent([not got for got in ours]),
    )


def _percent(marks: Sequence[bool]) -> float:
    return round(100 * sum(marks) / max(len(marks), 1), 1)
