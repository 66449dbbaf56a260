"""The owner's fields: filters, links, further fields and weights."""

import json
import random

import pytest

from indexer import IndexerError
from indexer.search import BadRequest, OwnFields, Searcher, SearchRequest
from tests.search.indices import fill, ids

OWN = OwnFields.parse(filters=["desk", "published"], link="url", searched=["author"])


@pytest.fixture(scope="module")
def searcher(client, library):
    return Searcher(client, library, OWN)


@pytest.mark.parametrize("seed", range(4))
def test_a_values_count_is_what_choosing_it_gives(searcher, seed):
    rng, where = random.Random(seed), {}
    query = rng.choice(["", "energy", "machine learning"])
    for _ in range(4):
        asked = SearchRequest(query=query, where=tuple(map("=".join, where.items())), size=0)
        field = rng.choice(searcher.search(asked).fields)
        value = rng.choice(field.values)
        where[field.name] = value.value
        asked = SearchRequest(query=query, where=tuple(map("=".join, where.items())), size=200)
        results = searcher.search(asked)
        assert results.total == len(results.hits) == value.count
        assert all(hit.fields[field.name][0].startswith(value.value) for hit in results.hits)


@pytest.mark.parametrize(
    ("where", "total"),
    [
        (["desk=world", "desk=science"], 80),
        (["published=2024"], 30),
        (["published=2022..2023"], 60),
        (["published=..2021"], 30),
        (["published=2021-01-15"], 5),
        (["published=2021-01-16..2021-02-14"], 0),
        (["published=2021", "desk=science"], 10),
    ],
)
def test_values_of_a_field_widen_and_fields_narrow(searcher, where, total):
    assert searcher.search(SearchRequest(where=tuple(where))).total == total


@pytest.mark.parametrize(
    "where", ["salary=1", "desk", "published=", "published=2024-13", "published=9999"]
)
def test_a_bad_filter_is_refused(searcher, where):
    with pytest.raises(BadRequest, match=r"is no (filter|date)"):
        searcher.search(SearchRequest(where=(where,)))


def test_only_chosen_fields_are_searched_or_shown(client, library, searcher):
    plain = Searcher(client, library)
    assert [each.search(SearchRequest(query="columnist")).total for each in (plain, searcher)] == [
        0,
        12,
    ]
    [hit] = plain.search(SearchRequest(query="beavers")).hits
    assert (hit.link, hit.fields) == (None, {})
    page = searcher.document(hit.id)
    assert page.hit.link.startswith("https://example.org/") and set(page.hit.fields) == {
        "desk",
        "published",
    }
    assert "90210" not in repr(page) and searcher.search(SearchRequest(query="90210")).total == 0
    assert searcher.document("page").hit.link is None


def test_a_weight_changes_which_field_wins(client, index):
    documents = {
        "title": ({"title": "otter", "text": "river"}, []),
        "text": ({"title": "river", "text": "otter"}, []),
    }
    fill(client, index, documents)
    for field in documents:
        weighted = Searcher(client, index, OwnFields.parse(searched=[f"{field}^3"]))
        assert ids(weighted.search(SearchRequest(query="otter")))[0] == field
    with pytest.raises(IndexerError, match="must be above 0"):
        OwnFields.parse(searched=["title^nan"])


def test_the_overview_has_related_topics_and_a_trend_without_gaps(searcher):
    assert searcher.overview(SearchRequest()).topics[0].label == "machine learning"
    overview = searcher.overview(
        SearchRequest(facets=("power grid",), where=("published=2021..2022",))
    )
    assert overview.topics and "power grid" not in [each.key for each in overview.topics]
    narrowed = SearchRequest(facets=("power grid",), where=("published=2021..2022",))
    assert sum(each.count for each in overview.trend.values) == searcher.search(narrowed).total
    assert "2021-12" in [each.value for each in overview.trend.values]


def test_the_commands_take_the_fields(cli, library):
    flags = ("--where", "desk=world", "--link-field", "url", "--json")
    results = json.loads(cli("search", library, "energy", *flags).stdout)
    assert {hit["fields"]["desk"][0] for hit in results["hits"]} == {"world"}
    shown = cli("show", library, results["hits"][0]["id"], "--link-field", "url").stdout
    assert results["hits"][0]["link"] in shown and "Similar documents" in shown
    refused = cli("search", library, "--filter-field", "dsk", check=False)
    assert refused.returncode == 1 and "It can take: author, desk" in refused.stderr
