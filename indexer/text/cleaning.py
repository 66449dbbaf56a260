"""Cleaning raw text into plain prose, in which no phrase may cross a line break.

Any field may hold HTML or Markdown, whole or in fragments and beside plain "a < b", so markup is
recognised piece by piece instead of being parsed. Every pattern takes linear time.
"""

import html
import re

from indexer.text.characters import normalise
from indexer.text.languages import Language
from indexer.text.lines import unwrap

BREAK = "\n\n"
OMITTED = " … "

UNREAD = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style|svg|template)\b[^<>]*+>(?>(?:(?!</?\1\b).)*)</\1\s*>",
    re.DOTALL | re.IGNORECASE,
)
TAG = re.compile(
    r"</?([a-z][\w:-]*+)"
    r"""(?>(?:\s++[\w:@.-]++(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s<>]++))?)*)\s*+/?>"""
    r"|<[!?][a-z][^<>]*+>|<!\[CDATA\[|\]\]>",
    re.IGNORECASE,
)
INLINE_TAGS = {"a", "abbr", "b", "cite", "code", "em", "font", "i", "kbd", "mark", "q", "small"}
INLINE_TAGS |= {"span", "strong", "sub", "u", "wbr"}
# Links and spans run on inside a sentence, but two in a row are items of a menu.
ADJACENT_LINKS = re.compile(r"(</(?:a|span)>)\s*+(?=<(?:a|span)\b)", re.IGNORECASE)
ENTITY = re.compile(r"&(?:amp;)?#?\w{1,32};")

FENCED_CODE = re.compile(r"^ *+(```|~~~)[^`\n]*+\n.*?(?:^ *+\1|\Z)", re.DOTALL | re.MULTILINE)
IMAGE = re.compile(r"!\[[^\[\]]*+\]\((?>(?:[^()]|\([^()]*+\))*)\)")
LINK = re.compile(r"\[([^\[\]]*+)\](?:\((?>(?:[^()]|\([^()]*+\))*)\)|\[[^\[\]]*+\])")
LINK_DEFINITION = re.compile(r"^ *+\[[^\[\]\n]++\]: *+\S*[./#].*", re.MULTILINE)
EMPHASIS = re.compile(
    # It starts with a set of characters, which lets the search skip quickly over the rest.
    r"(([*_`~])(?<![\w*].)(?:(?<!~)\2{0,2}+|~))(?=\S)([^*`~]{1,200}?)(?<=\S)\1(?!\w)"
)

ADDRESS_HINT = re.compile(r"[@/\\.](?:(?<!\.)|[a-zA-Z]{2})\S*+")
ADDRESS = re.compile(
    r"(?<![\w.+@/\\~-])(?:"
    r"(?:[a-z][a-z0-9+]*+://|www\.|mailto:|doi:|data:\w+/)[!#-;=?-~]++"
    r"|[\w.+-]++@[\w-]++(?>(?:\.[\w-]++)*)"
    r"|(?:[\w-]++\.){1,8}(?:com|org|edu|gov|(?-i:net|io|uk|fr|jp|de))\b(?:/[!-~]*+)?"
    r"|(?:[\w-]++\.){1,8}[a-z]{2,}+/[!-~]*+(?<!\.js)(?<!\.net)"
    r"|(?:~|\.{1,2})?/[\w.-]++(?>(?:/[\w.-]*+)+)|[a-z]:\\[!-~]++)",
    re.IGNORECASE | re.ASCII,
)


def clean(text: str, language: Language) -> str:
    if "&" in text:
        text = ENTITY.sub(lambda entity: html.unescape(html.unescape(entity[0])), text)
    text = normalise(text, language)
    if "<" in text:
        text = strip_html(text)
    if "''" in text:  # A typewriter's ``quotation marks''.
        text = text.replace("``", '"').replace("''", '"')
    text = strip_markdown(text)
    return unwrap(strip_addresses(text), language)


def strip_addresses(text: str) -> str:
    """The full pattern is slow, so it only sees the words that may be addresses."""
    parts: list[str] = []
    done = 0
    for hint in ADDRESS_HINT.finditer(text):
        start = max(done, text.rfind(" ", done, hint.start()))
        parts += text[done:start], ADDRESS.sub(OMITTED, text[start : (done := hint.end())])
    return "".join([*parts, text[done:]])


def strip_html(text: str) -> str:
    parts = TAG.split(ADJACENT_LINKS.sub(BREAK, UNREAD.sub(BREAK, text)))
    parts[1::2] = ["" if name and name.lower() in INLINE_TAGS else BREAK for name in parts[1::2]]
    return "".join(parts)


def strip_markdown(text: str) -> str:
    if "```" in text or "~~~" in text:
        text = FENCED_CODE.sub(BREAK, text)
    if "]" in text:
        text = IMAGE.sub(OMITTED, LINK_DEFINITION.sub("", text))
        text = LINK.sub(r"\1", text.replace(") [", f"){OMITTED}["))
    if "*" in text or "_" in text or "`" in text or "~~" in text:
        text = EMPHASIS.sub(r"\3", text.replace("** **", f"**{OMITTED}**"))
    return text
