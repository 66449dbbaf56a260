"""The text of a reStructuredText file, by Docutils."""

import re
from collections.abc import Iterator
from typing import Any

from indexer.reading.records import Parsed, Unreadable
from indexer.reading.text_file import TextFile

MAX_CHARACTERS = 2_000_000
"""Docutils takes about a second for each 200,000."""
# Nothing outside the file is read, and no fault in its markup stops the rest.
SETTINGS = {
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "_disable_config": True,
    "report_level": 5,
    "halt_level": 5,
    "syntax_highlight": "none",
    "line_length_limit": 100_000,
}
# Sphinx has roles and directives of its own. Their text is kept, and their names are not.
ROLE = re.compile(r"(?<![\w:])(?::(?!math:)[\w.+-]++){1,2}:`[~!]?([^`<]{1,300}?) ?(?:<[^`]*+)?`")
BARE_REFERENCE = re.compile(r":(?:ref|doc|numref):`[^`<]{1,300}+`")
DIRECTIVE = re.compile(r"^( *+)\.\. ([\w:-]+?)::(?!\S).*(?:\n\1 ++:[\w-]++:.*)*+", re.MULTILINE)
CODE = ("code", "code-block", "sourcecode")
UNREAD = ("comment", "system_message", "substitution_definition", "raw", "math_block", "docinfo")


def read_rst(text_file: TextFile) -> Iterator[Parsed]:
    from docutils.core import publish_doctree

    source = BARE_REFERENCE.sub("…", text_file.whole(MAX_CHARACTERS))
    source = DIRECTIVE.sub(_standard, ROLE.sub(r"\1", source))
    try:
        tree = publish_doctree(source, settings_overrides=SETTINGS)
    except RecursionError:
        raise Unreadable("The reStructuredText is nested too deeply.") from None
    paragraphs = list(_paragraphs(tree))
    if source.strip() and not paragraphs and "line-length-limit" in tree.astext():
        raise Unreadable("The reStructuredText has a line of over 100,000 characters: wrap it.")
    title = paragraphs.pop(0) if tree.get("title") and paragraphs[:1] == [tree["title"]] else ""
    yield 0, {"title": title, "text": "\n\n".join(paragraphs)}


def _standard(directive: re.Match[str]) -> str:
    """Turn a directive that Docutils lacks into one that only holds its body."""
    from docutils.parsers.rst.languages.en import directives

    indent, name = directive[1], directive[2].lower()
    if name in CODE:
        return f"{indent}.. code::\n"
    if name == "toctree":
        return f"{indent}.. toctree"  # A comment.
    return directive[0] if name in directives else f"{indent}.. container::\n"


def _paragraphs(node: Any) -> Iterator[str]:
    from docutils.nodes import Element, FixedTextElement, TextElement

    for child in node.children:
        if not isinstance(child, Element) or child.tagname in UNREAD:
            continue
        if isinstance(child, FixedTextElement):
            yield f"```\n{child.astext()}\n```"  # Searchable, but not read for phrases.
        elif not isinstance(child, TextElement):
            yield from _paragraphs(child)
        elif text := " ".join(child.astext().split()):
            yield text
