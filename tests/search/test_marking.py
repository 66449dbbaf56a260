import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.search.marking import SNIPPET, Marker
from indexer.text.languages import LANGUAGES
from indexer.text.markup import visible


def marker(query, language="en"):
    return Marker(query, LANGUAGES[language])


@pytest.mark.parametrize(
    ("query", "text", "marks"),
    [
        ("heat pumps", "The Heat-pump's pumping heater", ["Heat-pump's pumping"]),
        ("the bodies", "the body", ["body"]),
        ("cafe", "Café or cafe\u0301s", ["Café", "cafés"]),
        ("IT policy", "It is IT", ["IT"]),
        ("to be", "Not to be here", ["to be"]),
        ("node.js", "Node.js, nodes", ["Node.js"]),
        ("機械学習", "最新の機械学習とは", ["機械学習"]),
    ],
)
def test_what_is_marked(query, text, marks):
    assert marker(query).parts(text)[1::2] == marks


def test_a_snippet_has_the_most_words_and_shows_each_cut():
    filler = "Nothing of note was seen. " * 30
    text = f"An otter swam by. {filler}The otter caught an eel. {filler}"
    snippet = "".join(marker("otter eel").snippet(text))
    assert snippet.startswith("… The otter caught an eel.") and snippet.endswith(" …")
    assert marker("otter").snippet("An otter.") == ["An ", "otter", "."]


@settings(max_examples=200)
@given(st.text("ab İß機械.'(\n", max_size=8), st.text("ab İß機械.'(\n", max_size=900))
def test_marking_changes_no_text(query, text):
    assert "".join(parts := marker(query).parts(text)) == text and len(parts) % 2
    assert len("".join(marker(query).snippet(text))) <= SNIPPET + 4


def test_only_html_loses_its_tags():
    assert visible("<p>A <b>fish</b> &amp; chips</p>").strip() == "A fish & chips"
    assert visible("Use vector<int> if a < b") == "Use vector<int> if a < b"
