"""One search from request to results. The CLI, the API and the evaluation all come through here."""

from typing import NamedTuple

from elasticsearch import Elasticsearch

from indexer.index.client import printable
from indexer.search import facets, hits, query, words
from indexer.search.collection import Collection
from indexer.search.model import BadRequest, Facet, Hit, Json, Ranking, Request, Results
from indexer.search.ranking import longest_query, ranked

LIKE_PHRASES = 25


class Selection(NamedTuple):
    """The documents that a request asks for, in no order yet."""

    text: str
    truncated: bool
    like: Hit | None
    keys: list[str]
    must: list[Json]
    filter: list[Json]

    @property
    def matching(self) -> Json:
        return query.combined(must=self.must, filter=self.filter)


class Searcher:
    """Reads the index's settings and each facet's label once, so make a new one now and then."""

    def __init__(self, client: Elasticsearch, index: str) -> None:
        self.collection = Collection.open(client, index)
        saved = self.collection.settings.search
        self.ranking = Ranking(**{name: saved[name] for name in vars(Ranking()) if name in saved})
        self._labels: dict[str, str] = {}

    def search(self, request: Request) -> Results:
        chosen = self._select(request)
        page = self._body(request, chosen, self.ranking) if request.size else None
        found = hits.fetch(self.collection, page, chosen.text) if page else []
        total, offered, filters = self._count(request, chosen)
        return Results(
            total=total,
            hits=found,
            facets=offered,
            filters=filters,
            pages=request.pages(total),
            like=(chosen.like.title or chosen.like.id) if chosen.like else None,
            truncated=chosen.truncated,
        )

    def dsl(self, request: Request, ranking: Ranking | None = None) -> Json:
        """The search body that ranks the request's hits, with its feedback worked in."""
        return self._body(request, self._select(request), ranking or self.ranking)

    def suggest(self, typed: str, *, size: int = 8) -> list[Facet]:
        """The commonest keyphrases with a word that starts with `typed`."""
        return self.search(Request(size=0, facet_size=size, facet_text=typed)).facets

    def _select(self, request: Request) -> Selection:
        collection = self.collection
        text = words.shortened(request.query, longest_query(collection))
        must = [query.text_match(collection, text)] if text else []
        like = None
        if request.like:
            itself = {"ids": {"values": [request.like]}}
            if not (found := hits.fetch(collection, {"query": itself, "size": 1})):
                raise BadRequest(f"No document has the id {printable(request.like, 80)!r}.")
            like = found[0]
            must.append(query.sharing(collection, like.keyphrases[:LIKE_PHRASES], but=itself))
        keys = list(dict.fromkeys(map(self._key, request.facets)))
        filters = query.having(collection, keys, request.match)
        return Selection(text, text != request.query.strip(), like, keys, must, filters)

    def _key(self, typed: str) -> str:
        """A literal key wins over the key of the same letters read as a phrase."""
        return typed if typed in self._labelled([typed]) else self.collection.key(typed)

    def _body(self, request: Request, chosen: Selection, ranking: Ranking) -> Json:
        body = ranked(self.collection, chosen.matching, chosen.text, ranking)
        return {**body, "from": (request.page - 1) * request.size, "size": request.size}

    def _count(self, request: Request, chosen: Selection) -> tuple[int, list[Facet], list[Facet]]:
        # A further key widens an "any" search, so each is counted as if it were the only one.
        widening = bool(chosen.keys) and request.match == "any"
        scope = query.combined(must=chosen.must) if widening else chosen.matching
        total, offered = facets.counts(
            self.collection,
            scope,
            size=request.facet_size,
            order=request.order,
            typed=request.facet_text,
        )
        filters = dict.fromkeys(chosen.keys, total)
        if widening:
            filters = facets.recount(self.collection, scope, chosen.keys)
            total, _ = facets.counts(self.collection, chosen.matching, size=0)
        labels = self._labelled([*offered, *filters])

        def labelled(counts: dict[str, int]) -> list[Facet]:
            return [Facet(key, labels.get(key, key), count) for key, count in counts.items()]

        return total, labelled(offered), labelled(filters)

    def _labelled(self, keys: list[str]) -> dict[str, str]:
        self._labels |= facets.labels(self.collection, set(keys) - self._labels.keys())
        return self._labels
