"""Cleaning a raw document into plain prose, in which no phrase may cross a line break.

Nothing here depends on the language, which is detected from the result.
"""

import html
import re

from indexer.core.documents import Document
from indexer.text import markup
from indexer.text.characters import normalise
from indexer.text.furniture import without_furniture
from indexer.text.lines import split_lines, unwrap
from indexer.text.mail import REPLY_MARKS, without_envelope
from indexer.text.prose import prose_lines

# A Windows path is matched first, so that its backslashes stay.
ESCAPE = re.compile(r"(?<!\w)[A-Za-z]:\\[A-Z][!-~]*+|\\{1,2}+([nrt\"'])")
ESCAPED = {"n": "\n", "r": "", "t": "\t", '"': '"', "'": "'"}
TRADE_MARK = re.compile(r"\((?:R|TM|tm|(?<=\w{4}.)(?:r|C|SM)|[Cc](?=\) ?\d{4}))\)")

ADDRESS_HINT = re.compile(r"[@/\\.](?:(?<!\.)|[a-zA-Z]{2})\S*+")
ADDRESS = re.compile(
    r"(?<![\w.+@/\\~-])(?:"
    r"(?:[a-z][a-z0-9+]*+://|www\.|mailto:|doi:|data:\w+/)[!#-;=?-~]++"
    r"|[\w.+-]*+@[\w-]++(?>(?:[.@][\w-]++)*)"
    r"|(?:[\w-]++\.){1,8}(?:com|org|edu|gov|(?-i:net|io|uk|fr|jp|de))\b(?:/[!-~]*+)?"
    r"|(?:[\w-]++\.){1,8}[a-z]{2,}+/[!-~]*+(?<!\.js)(?<!\.net)"
    r"|(?:~|\.{1,2})?/[\w.-]++(?>(?:/[\w.-]*+)+)|[a-z]:\\[!-~]++)",
    re.IGNORECASE | re.ASCII,
)


def clean(document: Document) -> Document:
    """The title comes back as one line. `mending.mend` finishes the words that lines have cut."""
    title = " | ".join(filter(None, split_lines(plain(document.title))))
    title = strip_addresses(REPLY_MARKS.sub("", title))
    lines = split_lines(text := plain(document.text))
    if len(lines) > 1:
        own, is_mail = without_envelope(lines)
        prose = unwrap(prose_lines(own, has_pages="\f" in text))
        paragraphs = without_furniture(prose, title, is_mail=is_mail)
        # A document that is nothing but code or a log is better read than not.
        lines = paragraphs if paragraphs or title else unwrap(lines)
    return Document(strip_addresses("\n".join(lines)), title)


def plain(text: str) -> str:
    if "\\n" in text and text.count("\\n") > text.count("\n") and not markup.is_latex(text):
        text = ESCAPE.sub(lambda found: ESCAPED.get(found[1], found[0]), text)
    if "&" in text:
        text = markup.ENTITY.sub(lambda entity: html.unescape(html.unescape(entity[0])), text)
    return markup.strip(TRADE_MARK.sub("", normalise(text)))


def strip_addresses(text: str) -> str:
    """The full pattern is slow, so it only sees the words that may be addresses."""
    parts: list[str] = []
    done = 0
    if "@" in text:
        text = text.replace("RT @", "@")  # A retweet.
    for hint in ADDRESS_HINT.finditer(text):
        start = max(done, text.rfind(" ", done, hint.start()))
        parts += text[done:start], ADDRESS.sub("…", text[start : (done := hint.end())])
    return "".join([*parts, text[done:]])
