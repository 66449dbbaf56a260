"""The index that `ingest` creates, with the analyzer of its documents' language."""

from collections.abc import Sequence
from typing import Any

import mappings
from indexer.cluster import analysis, texts
from indexer.core.documents import Document
from indexer.core.options import LanguageChoice
from indexer.reading import Record, names

SAMPLE = 100
KEYWORD = {"keyword": {"type": "keyword", "ignore_above": 256}}
"""What the server gives every string by default."""


def definition(language: LanguageChoice = "en", records: Sequence[Record] = ()) -> dict[str, Any]:
    """The settings and mappings. Under "auto", the records decide the language."""
    from indexer.text.detection import main_language
    from indexer.text.languages import LANGUAGES

    if language == "auto":
        language = main_language(map(_prose, records[:: len(records) // SAMPLE + 1]))
    layout, analyzer = mappings.load("documents"), LANGUAGES[language].analyzer
    layout["settings"]["index.analysis.analyzer.default.type"] = analyzer
    layout["settings"] |= analysis.analysis_settings(analyzer)
    for name, usual in (("titles", names.TITLE), ("texts", names.TEXT)):
        fields = KEYWORD | analysis.sub_fields(is_title=usual is names.TITLE)
        template = {
            "match_mapping_type": "string",
            "match_pattern": "regex",
            "match": f"(?i){'|'.join(usual)}",
            "mapping": {"type": "text", "fields": fields},
        }
        layout["mappings"]["dynamic_templates"].append({name: template})
    return layout


def _prose(record: Record) -> Document:
    usual = names.usual_fields(record.fields)
    chosen = (k for k, v in record.fields.items() if k in usual or names.looks_like_text(k, v))
    return Document(
        texts.SEPARATOR.join(s for k in chosen for s in texts.strings(record.fields, k))
    )
