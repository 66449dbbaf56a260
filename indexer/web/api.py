"""The JSON routes. They read the request, call a `Searcher` and return what it gives."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from elasticsearch import Elasticsearch
from fastapi import APIRouter, Depends, HTTPException, Query
from pydantic import BaseModel

from indexer.search import Facet, OwnFields, Results, Searcher, SearchRequest
from indexer.search.model import Match, Order, Overview, Page

MAX_SIZE = 100
SEARCHER_SECONDS = 30
"""How long the index's settings and facets' labels are remembered."""

Facets = Annotated[list[str] | None, Query(description="A key to filter by.")]
Matching = Annotated[Match, Query(description="Whether hits need all the keys.")]
Where = Annotated[list[str] | None, Query(description="A filter on a field, as FIELD=VALUE.")]


class ErrorBody(BaseModel):
    detail: str


def search_request(
    q: Annotated[str, Query(description="Plain words. No character is syntax.")] = "",
    facet: Facets = None,
    match: Matching = "all",
    where: Where = None,
    like: Annotated[str, Query(description="Find documents like the one with this id.")] = "",
    page: Annotated[int, Query(ge=1)] = 1,
    size: Annotated[int, Query(ge=0, le=MAX_SIZE)] = 10,
    order: Annotated[Order, Query(description="How facets are chosen.")] = "count",
    facet_size: Annotated[int, Query(ge=0, le=MAX_SIZE)] = 20,
    facet_text: Annotated[str, Query(description="The start of a word in each facet.")] = "",
) -> SearchRequest:
    return SearchRequest(
        query=q,
        facets=tuple(facet or ()),
        match=match,
        where=tuple(where or ()),
        like=like,
        page=page,
        size=size,
        order=order,
        facet_size=facet_size,
        facet_text=facet_text,
    )


def routes(client: Elasticsearch, names: Sequence[str], own: OwnFields) -> APIRouter:
    router = APIRouter(prefix="/api", responses={"4XX": {"model": ErrorBody}})
    recent: dict[str, tuple[float, Searcher]] = {}

    def searcher_of(index: str) -> Searcher:
        # An exact name, so that no pattern or list can reach an index that was not given.
        if index not in names:
            raise HTTPException(404, "That index is not served here.")
        if index not in recent or recent[index][0] < time.monotonic():
            recent[index] = time.monotonic() + SEARCHER_SECONDS, Searcher(client, index, own)
        return recent[index][1]

    Served = Annotated[Searcher, Depends(searcher_of)]
    Asked = Annotated[SearchRequest, Depends(search_request)]

    @router.get("/indices")
    def indices() -> Sequence[str]:
        """The names that this server answers for."""
        return names

    @router.get("/indices/{index}/search")
    def search(searcher: Served, request: Asked) -> Results:
        """A page of hits, with facets."""
        return searcher.search(request)

    @router.get("/indices/{index}/facets")
    def facets(searcher: Served, request: Asked) -> list[Facet]:
        """The facets of the same search alone, for searching within them."""
        return searcher.search(replace(request, size=0)).facets

    @router.get("/indices/{index}/suggest")
    def suggest(
        searcher: Served,
        q: str,
        size: Annotated[int, Query(ge=1, le=MAX_SIZE)] = 8,
        facet: Facets = None,
        match: Matching = "all",
        where: Where = None,
    ) -> list[Facet]:
        """The commonest facets that start with `q`, within the filters."""
        within = search_request(facet=facet, match=match, where=where)
        return searcher.suggest(q, size=size, within=within)

    @router.get("/indices/{index}/overview")
    def overview(searcher: Served, request: Asked) -> Overview:
        """The main topics of a search's hits, or those related to its facets, and their trend."""
        return searcher.overview(request)

    @router.get("/indices/{index}/document")
    def document(searcher: Served, id: str, q: str = "") -> Page:
        """A document's text with the words of `q` marked, and the documents most like it."""
        return searcher.document(id, q)

    return router
