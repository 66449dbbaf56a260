"""The request and result types of a search. The CLI and the API print these as JSON."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from indexer.core.errors import IndexerError

Json = dict[str, Any]
Match = Literal["all", "any"]
Order = Literal["count", "significance"]

RESULT_WINDOW = 10_000
"""The servers' default limit on how deep results can be paged."""
MAX_FILTERS = 30
MAX_TYPED = 100
"""The most characters that are looked for within keys."""


class BadRequest(IndexerError):
    """The request is invalid. The server and the index are fine."""


class NoSuchDocument(IndexerError):
    """The index has no document with the id that was asked for."""


@dataclass(frozen=True, kw_only=True)
class RankingWeights:
    """The weight of each signal that is added to the text's BM25 score. Zero turns one off."""

    boost: float = 0.15
    """The weight of matches between the query and a document's keyphrases."""
    topic: float = 1.0
    """The weight of the query's words, each scaled by how often the index has it in a keyphrase."""
    feedback: float = 1.25
    """The total weight of words from the best hits' keyphrases, relative to the query's words."""
    vector: float = 2.0
    """The weight of a stored vector's cosine, relative to the best score. It replaces feedback."""

    def __post_init__(self) -> None:
        for name, weight in vars(self).items():
            if not (isinstance(weight, int | float) and 0 <= weight <= 100):
                raise IndexerError(f"{name} is {weight!r}: choose a number from 0 to 100.")


@dataclass(frozen=True, kw_only=True)
class SearchRequest:
    query: str = ""
    """Plain words, with no syntax. Empty matches every document."""
    facets: tuple[str, ...] = ()
    """Topics or keyphrases to filter by: their keys, or as a person would type them."""
    match: Match = "all"
    where: tuple[str, ...] = ()
    """Filters on the owner's fields, each as FIELD=VALUE."""
    like: str = ""
    """The id of a document that hits must share a keyphrase with."""
    page: int = 1
    size: int = 10
    order: Order = "count"
    facet_size: int = 20
    facet_text: str = ""
    """Offer only facets with a word that starts with this."""

    def __post_init__(self) -> None:
        if self.page < 1 or self.size < 0 or self.facet_size < 0:
            raise BadRequest("Pages start at 1, and sizes cannot be negative.")
        if self.page * self.size > RESULT_WINDOW:
            raise BadRequest(
                f"Only the first {RESULT_WINDOW:,} results can be paged through: narrow the search."
            )
        if len(self.facets) + len(self.where) > MAX_FILTERS:
            raise BadRequest(f"A search takes at most {MAX_FILTERS} facets: remove some.")

    def pages(self, total: int) -> int:
        """How many pages of `total` results can be reached."""
        if not self.size:
            return 0
        return min(math.ceil(total / self.size), RESULT_WINDOW // self.size)


@dataclass(frozen=True)
class Facet:
    key: str
    label: str
    count: int


@dataclass(frozen=True)
class Phrase:
    phrase: str
    key: str
    score: float


@dataclass(frozen=True)
class HitTopic:
    key: str
    label: str


@dataclass(frozen=True)
class Highlight:
    """Each text in parts that alternate between plain and matched, starting with plain."""

    title: list[str]
    snippet: list[str]


@dataclass(frozen=True, kw_only=True)
class Hit:
    id: str
    score: float
    title: str
    """Its opening words, if it has none."""
    snippet: str
    highlight: Highlight
    keyphrases: list[Phrase]
    topics: list[HitTopic]
    link: str | None
    """The address of the original."""
    fields: dict[str, list[str]]
    """Its values in the fields that can be filtered by."""


@dataclass(frozen=True)
class Page:
    """One document, to be read."""

    hit: Hit
    paragraphs: list[list[str]]
    """Each in parts, as in a `Highlight`."""
    truncated: bool
    similar: list[Hit]


@dataclass(frozen=True)
class FieldValue:
    value: str
    count: int
    chosen: bool


@dataclass(frozen=True)
class FieldFacet:
    name: str
    kind: Literal["keyword", "date"]
    values: list[FieldValue]


@dataclass(frozen=True)
class Overview:
    topics: list[Facet]
    """The commonest topics or, if some are chosen, those that go with them most."""
    trend: FieldFacet | None


@dataclass(frozen=True, kw_only=True)
class Results:
    total: int
    hits: list[Hit]
    facets: list[Facet]
    filters: list[Facet]
    """The request's facets, by their keys."""
    widened: dict[str, int]
    """With match "any" and a chosen facet: by key, the total after adding an offered facet."""
    fields: list[FieldFacet]
    pages: int
    like: str | None
    """The title of the document that the hits are like."""
    truncated: bool
    """The query was too long for one request, and only its start was searched for."""
