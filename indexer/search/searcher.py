"""One search from request to results. The CLI, the API and the evaluation all come through here."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

from elasticsearch import Elasticsearch

from indexer.core.printing import printable
from indexer.search import facets, filters, hits, query, vectors, words
from indexer.search.collection import FORMER_TOPIC, Collection
from indexer.search.fields import OwnFields
from indexer.search.marking import Marker, composed
from indexer.search.model import (
    BadRequest,
    Facet,
    FieldFacet,
    Hit,
    Json,
    NoSuchDocument,
    Overview,
    Page,
    RankingWeights,
    Results,
    SearchRequest,
)
from indexer.search.ranking import longest_query, ranked

LIKE_PHRASES = 25
SIMILAR = 5


class Selection(NamedTuple):
    """The query clauses that select a request's documents, before ranking."""

    text: str
    like: Hit | None
    facets: list[tuple[str, str]]
    """The chosen facets, each as a field and a value."""
    values: filters.Chosen
    must: list[Json]
    by_facets: list[Json]
    is_widening: bool
    """Whether a further facet adds hits, as any one of the chosen facets will do."""

    @property
    def matching(self) -> Json:
        return query.combined(
            must=self.must, filter=[*self.by_facets, *filters.clauses(self.values)]
        )

    @property
    def scope(self) -> Json:
        """The documents among which facets are counted."""
        by_facets = [] if self.is_widening else self.by_facets
        # With no query to say which hits are best, a fair sample is a random one.
        scored = self.must or [query.SHUFFLED]
        return query.combined(must=scored, filter=[*by_facets, *filters.clauses(self.values)])


class Counted(NamedTuple):
    total: int
    facets: list[Facet]
    filters: list[Facet]
    widened: dict[str, int]


class Searcher:
    """Searches one index. It caches settings and labels, so a service should renew it often."""

    def __init__(self, client: Elasticsearch, index: str, own: OwnFields | None = None) -> None:
        self.collection = Collection.open(client, index, own)
        saved = self.collection.settings.search
        self.ranking = RankingWeights(
            **{name: saved[name] for name in vars(RankingWeights()) if name in saved}
        )
        self._labels: dict[str, str] = {}

    def load(self) -> None:
        """Fetch and load the encoder now, if queries will need one."""
        if vectors.has_vectors(self.collection):
            vectors.encoder_of(self.collection)

    def search(self, request: SearchRequest) -> Results:
        chosen = self._select(request)
        with ThreadPoolExecutor(2) as meanwhile:
            counting = meanwhile.submit(self._count, request, chosen)
            by_field = meanwhile.submit(self._count_fields, chosen)
            found = self._hits(request, chosen) if request.size else []
        counted = counting.result()
        return Results(
            **counted._asdict(),
            hits=found,
            fields=by_field.result(),
            pages=request.pages(counted.total),
            like=(chosen.like.title or chosen.like.id) if chosen.like else None,
            truncated=chosen.text != composed(request.query).strip(),
        )

    def dsl(self, request: SearchRequest, ranking: RankingWeights | None = None) -> Json:
        """The search body that gives the request's hits, with its feedback worked in."""
        return self._body(request, self._select(request), ranking or self.ranking)

    def document(self, id: str, text: str = "") -> Page:
        """A document to read, with the words of `text` marked."""
        found, request = self._fetch(id), SearchRequest(like=id, size=SIMILAR)
        similar = self._hits(request, self._select(request, found))
        text = words.shortened(composed(text), longest_query(self.collection))
        return hits.page(self.collection, found, Marker(text, self.collection.language), similar)

    def suggest(
        self, typed: str, *, size: int = 8, within: SearchRequest | None = None
    ) -> list[Facet]:
        """The commonest facets that start with `typed`, among the hits of a request's filters.

        A count is the number of hits that adding the facet to those filters gives.
        """
        chosen = self._select(replace(within or SearchRequest(), query="", like=""))
        # Only a key's start is quick to find: a later word means reading every key in the index.
        pattern = facets.starting_with(self.collection, typed, any_word=False)
        kind = "regexp" if isinstance(pattern, str) else "terms"
        having_one = {kind: {self.collection.filter_field: pattern}}
        scope = query.combined(filter=[having_one, chosen.scope])
        counts = facets.find(self.collection, scope, pattern, size=size)[1]
        return self._labelled(self._widened(chosen, counts)[1] if chosen.is_widening else counts)

    def overview(self, request: SearchRequest) -> Overview:
        """The main topics of a request's hits, and their trend."""
        request = replace(request, order="significance" if request.facets else "count")
        chosen = self._select(replace(request, match="all") if len(request.facets) < 2 else request)
        topics = [] if chosen.is_widening else self._count(request, chosen).facets
        taken = {
            each.key for field, value in chosen.facets for each in self._labelled({value: 0}, field)
        }
        trend = None
        if dates := [each for each in self.collection.filter_fields.values() if each.is_date]:
            periods = filters.trend(self.collection, [chosen.matching], dates[0])
            trend = FieldFacet(dates[0].name, "date", periods)
        return Overview([each for each in topics if each.key not in taken], trend)

    def _select(self, request: SearchRequest, liked: Json | None = None) -> Selection:
        collection = self.collection
        text = words.shortened(composed(request.query), longest_query(collection))
        must = [query.matching(collection, text)] if text else []
        like = None
        if request.like:
            try:
                liked = liked or self._fetch(request.like)
            except NoSuchDocument as error:
                raise BadRequest(str(error)) from None
            like = hits.hit(collection, liked, Marker("", collection.language))
            itself = {"ids": {"values": [request.like]}}
            must.append(query.sharing(collection, like.keyphrases[:LIKE_PHRASES], but=itself))
        picked = list(dict.fromkeys(map(self._filter, request.facets)))
        values = filters.chosen_values(collection, request.where)
        is_widening = bool(picked) and request.match == "any"
        return Selection(
            text, like, picked, values, must, query.having(picked, request.match), is_widening
        )

    def _fetch(self, id: str) -> Json:
        if found := hits.fetch(self.collection, {"query": {"ids": {"values": [id]}}, "size": 1}):
            return found[0]
        raise NoSuchDocument(f"No document has the id {printable(id, 80)!r}.")

    def _filter(self, typed: str) -> tuple[str, str]:
        """The field and value for a topic's key, label or variant, or else for a keyphrase."""
        collection = self.collection
        if vocabulary := collection.vocabulary:
            if typed.startswith(FORMER_TOPIC):
                return collection.filter_field, typed.removeprefix(FORMER_TOPIC)
            if concept := vocabulary.find(typed):
                return collection.filter_field, concept.label
        # A literal key wins over the key of the same letters read as a phrase.
        key = typed if typed in self._known([typed]) else collection.key(typed)
        return collection.field("key"), key

    def _hits(self, request: SearchRequest, chosen: Selection) -> list[Hit]:
        found = hits.fetch(self.collection, self._body(request, chosen, self.ranking))
        marker = Marker(chosen.text, self.collection.language)
        return [hits.hit(self.collection, each, marker) for each in found]

    def _body(self, request: SearchRequest, chosen: Selection, ranking: RankingWeights) -> Json:
        body = ranked(self.collection, chosen.matching, chosen.text, ranking)
        return {**body, "from": (request.page - 1) * request.size, "size": request.size}

    def _count(self, request: SearchRequest, chosen: Selection) -> Counted:
        collection, size, scope = self.collection, request.facet_size, chosen.scope
        if request.facet_text.strip():
            pattern = facets.starting_with(collection, request.facet_text, any_word=True)
            total, offered = facets.find(collection, scope, pattern, size=size)
        else:
            # Significance compares the hits with the whole index, so it needs a query or filter.
            is_part = chosen.must or chosen.values or (chosen.facets and not chosen.is_widening)
            order = request.order if is_part else "count"
            total, offered = facets.offer(collection, scope, size=size, order=order)
        picked, widened = [], {}
        for field, value in chosen.facets:
            alone = (
                facets.recount(collection, scope, [value], field) if chosen.is_widening else None
            )
            picked += self._labelled(alone or {value: total}, field)
        if chosen.is_widening:
            total, totals = self._widened(chosen, offered)
            widened = {each.key: each.count for each in self._labelled(totals)}
        return Counted(total, self._labelled(offered), picked, widened)

    def _widened(self, chosen: Selection, values: Iterable[str]) -> tuple[int, facets.Counts]:
        """The total, and for each value the total after adding it to the chosen facets."""
        total = facets.total(self.collection, chosen.matching)
        others = query.combined(filter=[chosen.scope], must_not=chosen.by_facets)
        gained = facets.recount(self.collection, others, list(values))
        return total, {value: total + count for value, count in gained.items()}

    def _count_fields(self, chosen: Selection) -> list[FieldFacet]:
        return filters.count(self.collection, [*chosen.must, *chosen.by_facets], chosen.values)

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
