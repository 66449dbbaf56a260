"""An index that we would damage is refused before the first write."""

import pytest

from indexer import IndexerError
from indexer.cluster.catalog import Index
from indexer.cluster.settings import IndexSettings
from indexer.sinks import safety
from indexer.sinks.safety import Refused

TEXT = "Coral reefs suffer from ocean warming."


def refused(docs, words, **choices):
    before = docs.state()
    with pytest.raises(IndexerError, match=words):
        docs.run(**choices or {"in_place": True, "versions": "external"})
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
    refused(docs, "not ours", enabled=True)
    docs.run(target="topics", in_place=True, versions="internal")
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
    docs.put("1", TEXT, version=1, version_type="external")
    refused(docs, "would raise the versions")
    docs.put("1", TEXT, version=1000, version_type="external")
    docs.mark_as_format_1()
    refused(docs, "--versions internal", enabled=True)
    assert docs.run(internal_versions=True) == {"written": 1}


ELASTIC_GRANT = {
    "names": ["test-*"],
    "privileges": ["all"],
    "field_security": [{"grant": ["text"]}],
}
OPENSEARCH_REFUSAL = "Update is not supported when FLS or DLS or Fieldmasking is activated"


@pytest.mark.parametrize(
    ("request_kind", "answer"),
    [
        ("_privileges", (200, {"indices": [ELASTIC_GRANT]})),
        (
            "_bulk update",
            (500, {"error": {"type": "security_exception", "reason": OPENSEARCH_REFUSAL}}),
        ),
    ],
)
def test_an_account_with_field_level_security(docs, intercept, request_kind, answer):
    docs.put("1", {"text": TEXT, "salary": 1})
    intercept(request_kind, lambda _: answer)
    refused(docs, "field-level")


def test_a_worker_checks_its_own_account_too(docs, intercept, monkeypatch):
    docs.put("1", {"text": TEXT, "salary": 1})
    monkeypatch.setattr(safety, "VIEW_TRUSTED_SECONDS", 0)
    intercept("_privileges", lambda _: None)
    intercept("_privileges", lambda _: (200, {"indices": [ELASTIC_GRANT]}))
    with pytest.raises(Refused, match="field-level"):
        docs.run(in_place=True, versions="internal")
    assert docs.get("1")["_source"] == {"text": TEXT, "salary": 1}


@pytest.mark.parametrize("way", [{"enabled": True}, {"in_place": True, "versions": "internal"}])
def test_a_serverless_project_is_refused_before_any_change(docs, intercept, way):
    docs.put("1", TEXT)
    intercept("_stats", lambda _: None)  # The test's own.
    intercept("_stats", lambda _: (410, {"error": {"type": "api_not_available_exception"}}))
    refused(docs, "Serverless", **way)
    assert not docs.client.indices.exists(index=docs.copy)


def described(mapping=None, **settings):
    flat = {f"index.{name}": value for name, value in settings.items()}
    return Index(name="described", mapping=mapping or {}, server_settings=flat)


@pytest.mark.parametrize(
    ("index", "words"),
    [
        (described(mode="time_series"), "time-series"),
        (described(mode="logsdb"), "synthetic"),
        (described(disable_sequence_numbers="true"), "no sequence numbers"),
        (described(**{"mapping.source.mode": "SYNTHETIC"}), "synthetic"),
        (described({"_source": {"mode": "synthetic"}}), "synthetic"),
        (described(**{"append_only.enabled": "true"}), "append-only"),
    ],
)
def test_features_that_the_test_server_lacks(index, words):
    with pytest.raises(IndexerError, match=words):
        safety.require_safe_in_place(index, IndexSettings(fields=("text",)))


@pytest.mark.parametrize("kind", ["dense_vector", "sparse_vector", "semantic_text"])
def test_fields_hidden_from_the_source_rule_out_writing_it_whole(kind):
    mapping = {"properties": {"part": {"type": "nested", "properties": {"it": {"type": kind}}}}}
    multi = {"properties": {"text": {"type": "text", "fields": {"it": {"type": kind}}}}}
    found = [
        safety.needs_partial_updates(described(m), IndexSettings()) for m in (mapping, multi, {})
    ]
    assert found == ["has vector fields", "has vector fields", None]
