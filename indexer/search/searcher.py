"""One search from request to results. The CLI, the API and the evaluation all come through here."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from elasticsearch import Elasticsearch

from indexer.core.printing import printable
from indexer.search import facets, hits, query, words
from indexer.search.collection import FORMER_TOPIC, Collection
from indexer.search.model import (
    BadRequest,
    Facet,
    Hit,
    Json,
    RankingWeights,
    Results,
    SearchRequest,
)
from indexer.search.ranking import longest_query, ranked

LIKE_PHRASES = 25


class Selection(NamedTuple):
    """The query clauses that select a request's documents, before ranking."""

    text: str
    like: Hit | None
    filters: list[tuple[str, str]]
    """The chosen facets, each as a field and a value."""
    must: list[Json]
    filter: list[Json]

    @property
    def matching(self) -> Json:
        return query.combined(must=self.must, filter=self.filter)


class Searcher:
    """Searches one index. It caches settings and labels, so a service should renew it often."""

    def __init__(self, client: Elasticsearch, index: str) -> None:
        self.collection = Collection.open(client, index)
        saved = self.collection.settings.search
        self.ranking = RankingWeights(
            **{name: saved[name] for name in vars(RankingWeights()) if name in saved}
        )
        self._labels: dict[str, str] = {}

    def search(self, request: SearchRequest) -> Results:
        chosen = self._select(request)
        with ThreadPoolExecutor(1) as meanwhile:
            counting = meanwhile.submit(self._count, request, chosen)
            found = self._page(request, chosen) if request.size else []
        total, offered, filters = counting.result()
        return Results(
            total=total,
            hits=found,
            facets=offered,
            filters=filters,
            pages=request.pages(total),
            like=(chosen.like.title or chosen.like.id) if chosen.like else None,
            truncated=chosen.text != request.query.strip(),
        )

    def dsl(self, request: SearchRequest, ranking: RankingWeights | None = None) -> Json:
        """The search body that gives the request's hits, with its feedback worked in."""
        return self._body(request, self._select(request), ranking or self.ranking)

    def suggest(self, typed: str, *, size: int = 8) -> list[Facet]:
        """The commonest facets that start with `typed`."""
        # Only a key's start is quick to find: a later word means reading every key in the index.
        pattern = facets.starting_with(self.collection, typed, any_word=False)
        kind = "regexp" if isinstance(pattern, str) else "terms"
        having_one = {kind: {self.collection.filter_field: pattern}}
        return self._labelled(facets.find(self.collection, having_one, pattern, size=size)[1])

    def _select(self, request: SearchRequest) -> Selection:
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
        filters = list(dict.fromkeys(map(self._filter, request.facets)))
        return Selection(text, like, filters, must, query.having(filters, request.match))

    def _filter(self, typed: str) -> tuple[str, str]:
        """The field and value for a topic's key, label or variant, or else for a keyphrase."""
        collection = self.collection
        if vocabulary := collection.vocabulary:
            if typed.startswith(FORMER_TOPIC):
                return collection.filter_field, typed.removeprefix(FORMER_TOPIC)
            if concept := vocabulary.find(typed):
                return collection.filter_field, concept.label
        # A literal key wins over the key of the same letters read as a phrase.
        return collection.field("key"), typed if typed in self._known([typed]) else collection.key(
            typed
        )

    def _page(self, request: SearchRequest, chosen: Selection) -> list[Hit]:
        return hits.fetch(self.collection, self._body(request, chosen, self.ranking), chosen.text)

    def _body(self, request: SearchRequest, chosen: Selection, ranking: RankingWeights) -> Json:
        body = ranked(self.collection, chosen.matching, chosen.text, ranking)
        return {**body, "from": (request.page - 1) * request.size, "size": request.size}

    def _count(
        self, request: SearchRequest, chosen: Selection
    ) -> tuple[int, list[Facet], list[Facet]]:
        collection, size = self.collection, request.facet_size
        # A further key widens an "any" search, so each is counted as if it were the only one.
        widening = bool(chosen.filters) and request.match == "any"
        # With no query to say which hits are best, a fair sample is a random one.
        scored = chosen.must or [query.SHUFFLED]
        scope = query.combined(must=scored, filter=[] if widening else chosen.filter)
        if request.facet_text.strip():
            pattern = facets.starting_with(collection, request.facet_text, any_word=True)
            total, offered = facets.find(collection, scope, pattern, size=size)
        else:
            # Significance compares the hits with the whole index, so it needs a query or filter.
            order = request.order if chosen.must or (chosen.filters and not widening) else "count"
            total, offered = facets.offer(collection, scope, size=size, order=order)
        filters = []
        for field, value in chosen.filters:
            counts = (
                facets.recount(collection, scope, [value], field) if widening else {value: total}
            )
            filters += self._labelled(counts, field)
        if widening:
            total = facets.total(collection, chosen.matching)
        return total, self._labelled(offered), filters

    def _labelled(self, counts: facets.Counts, field: str = "") -> list[Facet]:
        collection = self.collection
        if not collection.vocabulary or field == collection.field("key"):
            labels = self._known(counts)
            return [Facet(key, labels.get(key, key), count) for key, count in counts.items()]
        return [Facet(collection.topic_key(label), label, count) for label, count in counts.items()]

    def _known(self, keys: Iterable[str]) -> dict[str, str]:
        """Every label seen so far, having looked up those of `keys`."""
        self._labels |= facets.labels(self.collection, {k for k in keys if k not in self._labels})
        return self._labels
