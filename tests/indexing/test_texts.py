import dataclasses
import json
from decimal import Decimal

import pytest
import simplejson
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer import Document, IndexerError
from indexer.cluster import stored, texts
from indexer.cluster.client import KeepingSerializer
from indexer.cluster.settings import META_KEY, IndexSettings, from_mapping
from indexer.core.options import Options

seeded = settings()
strings = st.text(st.characters(), max_size=8) | st.sampled_from(
    ["a\ud83d", "\udc00\\", "\n\u2028"]
)
values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | strings
    | st.decimals(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(strings, inner, max_size=3),
    max_leaves=10,
)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ({"a": {"b": "one"}}, "one"),
        ({"a.b": "one"}, "one"),
        (
            {"a": [{"b": ["one", None, ["two"]]}, {"c": "no"}, {"b": "three"}]},
            "one\n\ntwo\n\nthree",
        ),
        ({"a": {"b": None}}, ""),
        ({"a": "not an object", "ab": "no", "a.bc": "no"}, ""),
        ({"a": {"b": {"c": "deeper", "": "deeper"}}}, ""),
        ({"a": {"b": [7, True]}}, ""),
    ],
)
def test_dotted_paths_arrays_and_nulls(source, text):
    assert texts.document(source, IndexSettings(fields=("a.b",))) == Document(text, "")


def test_the_title_is_told_by_its_name():
    assert reading("book.title", "subject", "title").title == "title"
    assert reading("body", "meta.Headline").title == "meta.Headline"
    assert reading("body", "notes").title is None


def reading(*fields):
    return IndexSettings().with_fields(fields)


def test_only_what_decides_the_phrases_changes_the_digest():
    base = reading("title", "text")
    same = [{"search": {"boost": 2}}, {"fields": ("text", "title")}, {"scan": 3}, {"lists": "a"}]
    other = [
        {"fields": ("title",)},
        {"options": Options(top=5)},
        {"revision": 99},
        {"weights": "a"},
    ]
    assert {dataclasses.replace(base, **each).digest for each in same} == {base.digest}
    assert base.digest not in {dataclasses.replace(base, **each).digest for each in other}


def test_a_changed_default_does_not_change_the_digest_of_an_index(monkeypatch):
    meta = json.loads(json.dumps(reading("title", "text").to_meta() | {"revision": 1}))
    meta["options"]["language"] = "en"  # The default of that revision.
    monkeypatch.setitem(Options.__init__.__kwdefaults__, "top", 15)
    assert Options().top == 15
    assert from_mapping({"_meta": {META_KEY: meta}}).digest == "fb0e6135"
    del meta["options"]["top"]  # As if the index were older than the option.
    assert from_mapping({"_meta": {META_KEY: meta}}).digest == "fb0e6135"


def test_settings_survive_json_and_a_later_format_is_refused():
    options = Options(blocked=("a",), synonyms=(("b", "c"),))
    chosen = IndexSettings(fields=("text",), options=options)
    meta = json.loads(json.dumps(chosen.to_meta()))
    assert from_mapping({"_meta": {META_KEY: meta}}) == chosen
    for later in ({"format": 3}, {"options": {"new": 1}}):
        with pytest.raises(IndexerError, match="upgrade"):
            from_mapping({"_meta": {META_KEY: meta | later}})


@seeded
@given(values)
def test_any_source_is_written_back_equal_and_on_one_line(value):
    sent = simplejson.dumps({"value": value}, indent=1).encode()
    written = stored.encode(stored.parse_exactly(KeepingSerializer().loads(sent)))
    assert b"\n" not in written
    read = [json.loads(each.decode(), parse_float=Decimal) for each in (sent, written)]
    assert repr(read[0]) == repr(read[1])
