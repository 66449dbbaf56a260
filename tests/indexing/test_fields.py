"""Which fields of an index are read."""

import shlex

import pytest

from indexer import IndexerError
from indexer.queueing.status import status
from indexer.search import Searcher, SearchRequest

REEF = "Coral reefs suffer from ocean warming."
BEES = "Honey bees carry pollen grains between apple orchards."


def test_only_the_usual_names_are_read(docs):
    copied = {"content": {"type": "text"}, "internal_notes": {"type": "text", "copy_to": "content"}}
    docs.create(properties=copied)
    docs.put("1", {"Name": "Reefs", "text": REEF, "internal_notes": BEES, "maintainer": BEES})
    docs.run()
    assert docs.settings().fields == ("Name", "text") and "bee" not in docs.keys("1")
    assert not Searcher(docs.client, docs.index).search(SearchRequest(query="bees")).total


def test_without_a_usual_name_it_stops_and_offers_a_flag_that_works(cli, docs):
    docs.put("1", {"sku": "A-1", "write up": REEF, "parts": [{"body": BEES}]})
    for command in ("watch", "reindex"):
        result = cli(command, docs.index, check=False)
        assert result.returncode == 1 and "sku" in result.stderr
    assert not docs.client.indices.exists(index=docs.copy)
    cli("reindex", docs.index, *shlex.split(result.stderr.partition("as in:")[2]))
    assert docs.settings().fields == ("parts.body", "write up")


def test_each_index_behind_a_pattern_has_its_own_fields(docs, index):
    docs.put("1", {"title": "Reefs", "body": REEF}, index=f"{index}-1")
    docs.put("2", {"name": "Bees", "description": BEES}, index=f"{index}-2")
    docs.put("3", {"celsius": 21}, index=f"{index}-3")
    with pytest.raises(IndexerError, match=f"(?s){index}-3 has no field.*2 written"):
        docs.run(f"{index}-*")
    found = Searcher(docs.client, f"{index}-*").search(SearchRequest(query="coral pollen"))
    assert {hit.title for hit in found.hits} == {"Reefs", "Bees"}


def test_status_counts_documents_without_text_and_names_a_new_field(docs):
    docs.put("1", {"text": REEF, "summary": "Left out on purpose"})
    docs.run(fields=["text"])
    docs.put("2", {"body": BEES})
    docs.run()
    found = status(docs.client, docs.index, None)
    assert (found.enriched, found.no_text, found.new_fields) == (1, 1, ["body"])


def test_unmapped_fields_are_found_in_the_documents(docs):
    docs.client.indices.create(index=docs.index, mappings={"dynamic": False})
    docs.put("1", REEF)
    assert docs.run() == {"written": 1} and docs.keys("1")


@pytest.mark.parametrize("metadata", [{"year": 2020}, [{"year": 2020}], None])
def test_a_dotted_target(docs, metadata):
    docs.put("0", {"text": BEES, "metadata": {"year": 1999}})
    docs.put("1", {"text": REEF, "metadata": metadata})
    assert docs.run(target="metadata.terms") == {"written": 2}
    [hit] = Searcher(docs.client, docs.index).search(SearchRequest(facets=("coral reef",))).hits
    assert hit.keyphrases and docs.run(rescan=True) == {"current": 2}
    with pytest.raises(IndexerError, match="plain object"):
        docs.run(target="text.terms")
