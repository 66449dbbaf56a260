"""An index that we would damage is refused before the first write."""

import pytest

from indexer.cluster.catalog import Index
from indexer.cluster.settings import IndexSettings
from indexer.enrichment.prepare import Choices
from indexer.enrichment.reindex import reindex
from indexer.sinks import safety
from indexer.sinks.safety import Refused

TEXT = "Coral reefs suffer from ocean warming."


def refused(docs, words):
    before = docs.state()
    with pytest.raises(Refused, match=words):
        reindex(docs.client, docs.index)
    assert docs.state() == before


@pytest.mark.parametrize(
    ("mappings", "words"),
    [
        ({"_source": {"excludes": ["secret"]}}, "_source.excludes"),
        ({"_source": {"includes": ["text"]}}, "_source.includes"),
        ({"_source": {"enabled": False}}, "_source is disabled"),
        ({"properties": {"index_terms": {"type": "keyword"}}}, "--target"),
        ({"properties": {"index_terms.key": {"type": "keyword"}}}, "--target"),
    ],
)
def test_a_mapping_that_a_write_would_damage(docs, mappings, words):
    docs.create(**mappings)
    docs.put("1", {"text": TEXT, "secret": "kept"})
    refused(docs, words)


def test_an_unmapped_field_of_our_name_is_not_ours_but_another_name_will_do(docs):
    docs.create(dynamic=False)
    docs.put("1", {"text": TEXT, "index_terms": ["the application's"]})
    refused(docs, "not ours")
    reindex(docs.client, docs.index, Choices(target="topics"))
    source = docs.get("1")["_source"]
    assert source["index_terms"] == ["the application's"]
    assert "coral reef" in source["topics"]["key"]


def test_one_unsafe_index_behind_an_alias_spares_them_all(client, index, docs):
    client.indices.create(index=f"{index}-1", aliases={index: {}})
    client.indices.create(
        index=f"{index}-2", aliases={index: {}}, mappings={"_source": {"excludes": ["secret"]}}
    )
    docs.put("1", TEXT, index=f"{index}-1")
    refused(docs, f"{index}-2")


def test_external_versions_where_only_partial_updates_are_safe(docs):
    docs.create({"gc_deletes": "1s"})
    docs.put("1", TEXT, version=1000, version_type="external")
    refused(docs, "--internal-versions")
    assert reindex(docs.client, docs.index, Choices(internal_versions=True))["written"] == 1


def described(mapping=None, **settings):
    flat = {f"index.{name}": value for name, value in settings.items()}
    return Index(name="described", mapping=mapping or {}, server_settings=flat)


@pytest.mark.parametrize(
    ("index", "words"),
    [
        (described(mode="time_series"), "time-series"),
        (described(disable_sequence_numbers="true"), "no sequence numbers"),
        (described(**{"mapping.source.mode": "SYNTHETIC"}), "synthetic"),
        (described({"_source": {"mode": "synthetic"}}), "synthetic"),
        (described(**{"append_only.enabled": "true"}), "append-only"),
    ],
)
def test_features_that_the_test_server_lacks(index, words):
    with pytest.raises(Refused, match=words):
        safety.require_safe(index, IndexSettings(fields=("text",)))


@pytest.mark.parametrize("kind", ["dense_vector", "sparse_vector", "semantic_text"])
def test_fields_hidden_from_the_source_rule_out_writing_it_whole(kind):
    mapping = {"properties": {"part": {"type": "nested", "properties": {"it": {"type": kind}}}}}
    assert safety.needs_partial_updates(described(mapping))
    assert not safety.needs_partial_updates(described())
