"""Formats in which a whole file is one document: text, Markdown and HTML."""

import re
from collections.abc import Iterator
from typing import Any

from indexer.reading import names
from indexer.reading.records import Parsed, Unreadable
from indexer.reading.text_file import TextFile

FRONT_MATTER = re.compile(r"---[ \t]*\n\s*([\w-]+ *:.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
TITLE_WITHIN = 20_000
NOT_CONTENT = (
    "script, style, noscript, template, svg, iframe, nav, aside, button, select, dialog, footer, "
    "body > header, [hidden], [role=navigation], [role=banner], [role=contentinfo], "
    ".toc, #toc, div[class^=list-of-], .docnav, .navheader, .navfooter, .breadcrumb, #banner"
)
BLOCKS = (
    "address, article, blockquote, br, caption, dd, div, dt, figcaption, h1, h2, h3, h4, h5, h6, "
    "header, hr, li, ol, p, pre, section, summary, table, td, th, ul"
)
BREAK = "\u2029"


def read_text(text_file: TextFile) -> Iterator[Parsed]:
    yield 0, {"text": text_file.whole().strip()}


def read_markdown(text_file: TextFile) -> Iterator[Parsed]:
    text = text_file.whole().strip()
    metadata: dict[Any, Any] = {}
    if front := FRONT_MATTER.match(text[:TITLE_WITHIN]):
        metadata, text = _front_matter(front[1]), text[front.end() :]
    heading, rest = _split_heading(text)
    named = (
        key
        for key, value in metadata.items()
        if names.plain(key) == "title" and isinstance(value, str)
    )
    title = metadata.pop(next(named, None), "") or heading
    fields = {"title": title, "text": (rest if title == heading else text).strip()}
    yield 0, fields | ({"metadata": metadata} if metadata else {})


def _front_matter(block: str) -> dict[str, Any]:
    import yaml

    try:
        # A YAML alias can expand to gigabytes, or refer to itself.
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(block, yaml.BaseLoader)):
            raise Unreadable("The front matter uses a YAML alias: write its value out.")
        # This loader builds only strings, lists and dictionaries, so values stay as written.
        metadata = yaml.load(block, yaml.BaseLoader)
    except yaml.YAMLError, RecursionError:
        metadata = None
    if not isinstance(metadata, dict):
        raise Unreadable("The front matter is not valid YAML: quote values that hold a colon.")
    return metadata


def _split_heading(text: str) -> tuple[str, str]:
    """The first heading if it is a top-level one, and the text without it."""
    from markdown_it import MarkdownIt

    tokens = MarkdownIt().parse(text[:TITLE_WITHIN])
    at = next((at for at, token in enumerate(tokens) if token.type == "heading_open"), None)
    if at is None or tokens[at].tag != "h1" or not (span := tokens[at].map):
        return "", text
    words = (
        " " if part.type == "softbreak" else part.content
        for part in tokens[at + 1].children or ()
        if part.type in ("text", "code_inline", "softbreak")
    )
    lines = text.split("\n", span[1])
    return "".join(words).strip(), "\n".join(lines[: span[0]] + lines[span[1] :])


def read_html(text_file: TextFile) -> Iterator[Parsed]:
    yield 0, html_fields(text_file.whole())


def html_fields(html: str) -> dict[str, str]:
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(html)
    for permalink in page.css("a.headerlink"):
        permalink.decompose()
    for line_break in page.css("h1 br"):
        line_break.insert_before(" ")
    # A heading comes first, because <title> usually carries the site's name too.
    headings = (
        node for kind in ("main h1", "article h1", "h1", "title") for node in page.css(kind)
    )
    heading = next((node for node in headings if node.text().strip()), None)
    title = " ".join(heading.text().split()) if heading else ""
    if heading:
        heading.decompose()
    # Innermost first, so that no node is removed after its parent has been.
    for node in reversed(page.css(NOT_CONTENT)):
        node.decompose()
    articles = page.css("article")
    main = page.css_first("main, [role=main]") or (articles[0] if len(articles) == 1 else page.body)
    for block in page.css(BLOCKS):
        block.insert_before(BREAK)
        block.insert_after(BREAK)
    paragraphs = (" ".join(part.split()) for part in (main.text() if main else "").split(BREAK))
    return {"title": title, "text": "\n\n".join(filter(None, paragraphs))}
