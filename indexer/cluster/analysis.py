"""The sub-fields by which a search finds what a language's analyzer loses: accents and stop words.

They are given to a copy and to an index that `ingest` creates, and never to the user's own index.
"""

from typing import Any

FOLDED = "indexer_folded"
"""Holds only a text's words that have accents, without them, and its words in capitals.

Leaving out all other words keeps it small, and quick to write and to search.
"""
CAPITALS = "_"
"""Starts each word in capitals there, so that a search for "IT" does not find "it"."""
WORDS = "indexer_words"
"""Holds all the words of a title."""

LETTER, ACCENTED = "A-Za-z", "\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u0300-\u036f\u1e00-\u1eff"


def analysis_settings(analyzer: str) -> dict[str, Any]:
    """Flat index settings, for a language that has this built-in analyzer."""
    stemming = [] if analyzer == "cjk" else ["indexer_stems"]
    folding = ["lowercase", "indexer_marks", "asciifolding", *stemming]
    parts: dict[str, dict[str, Any]] = {
        f"tokenizer.{FOLDED}": {
            "type": "simple_pattern",
            "pattern": f"[{LETTER}]{{0,20}}[{ACCENTED}][{LETTER}{ACCENTED}]*|[A-Z]{{2,}}",
        },
        "filter.indexer_capitals": {
            "type": "pattern_replace",
            "pattern": "^[A-Z]+$",
            "replacement": f"{CAPITALS}$0",
        },
        "filter.indexer_marks": {"type": "pattern_replace", "pattern": r"\p{M}", "replacement": ""},
        **{f"filter.{name}": {"type": "stemmer", "language": analyzer} for name in stemming},
        f"analyzer.{FOLDED}": {"tokenizer": FOLDED, "filter": ["indexer_capitals", *folding]},
        f"analyzer.{FOLDED}_query": {"tokenizer": "standard", "filter": folding},
    }
    return {
        f"index.analysis.{part}.{name}": value
        for part, values in parts.items()
        for name, value in values.items()
    }


def sub_fields(*, is_title: bool) -> dict[str, Any]:
    folded = {"analyzer": FOLDED, "search_analyzer": f"{FOLDED}_query", "index_options": "freqs"}
    fields = {FOLDED: {"type": "text", **folded, "norms": False}}
    return fields | ({WORDS: {"type": "text", "analyzer": "standard"}} if is_title else {})
