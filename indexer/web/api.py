"""The JSON routes. They read the request, call a `Searcher` and return what it gives."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from elasticsearch import Elasticsearch
from fastapi import APIRouter, Depends, HTTPException, Query
from pydantic import BaseModel

from indexer.search import Facet, Results, Searcher, SearchRequest
from indexer.search.model import Match, Order

MAX_SIZE = 100
SEARCHER_SECONDS = 30
"""How long the index's settings and facets' labels are remembered."""


class ErrorBody(BaseModel):
    detail: str


def search_request(
    q: Annotated[str, Query(description="Plain words. No character is syntax.")] = "",
    facet: Annotated[list[str] | None, Query(description="A key to filter by.")] = None,
    match: Annotated[Match, Query(description="Whether hits need all the keys.")] = "all",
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
        like=like,
        page=page,
        size=size,
        order=order,
        facet_size=facet_size,
        facet_text=facet_text,
    )


def routes(client: Elasticsearch, names: Sequence[str]) -> APIRouter:
    router = APIRouter(prefix="/api", responses={"4XX": {"model": ErrorBody}})
    recent: dict[str, tuple[float, Searcher]] = {}

    def searcher_of(index: str) -> Searcher:
        # An exact name, so that no pattern or list can reach an index that was not given.
        if index not in names:
            raise HTTPException(404, "That index is not served here.")
        if index not in recent or recent[index][0] < time.monotonic():
            recent[index] = time.monotonic() + SEARCHER_SECONDS, Searcher(client, index)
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
        searcher: Served, q: str, size: Annotated[int, Query(ge=1, le=MAX_SIZE)] = 8
    ) -> list[Facet]:
        """The commonest facets that start with `q`."""
        return searcher.suggest(q, size=size)

    return router
