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
INLINE_TAG = re.compile(r"abbr|b|cite|code|em|font|i|kbd|mark|q|small|strong|sub|u|wbr", re.I)
# Links and spans run on inside a sentence, but two in a row are items of a menu.
ADJACENT_LINKS = re.compile(r"(</(?:a|span)>)\s*+(?=<(?:a|span)\b)", re.IGNORECASE)
ENTITY = re.compile(r"&(?:amp;)?#?\w{1,32};")

FENCED_CODE = re.compile(r"^ *+(```|~~~)[^`\n]*+\n.*?(?:^ *+\1|\Z)", re.DOTALL | re.MULTILINE)
IMAGE = re.compile(r"!\[[^\[\]]*+\]\((?>(?:[^()]|\([^()]*+\))*)\)")
LINK = re.compile(r"\[([^\[\]]*+)\](?:\((?>(?:[^()]|\([^()]*+\))*)\)|\[[^\[\]]*+\])")
LINK_DEFINITION = re.compile(r"^ *+\[[^\[\]\n]++\]: *+\S*[./#].*", re.MULTILINE)
EMPHASIS = re.compile(
    r"(?<![\w*])(\*{1,3}+|_{1,3}+|`{1,3}+|~~)(?=\S)([^*`~]{1,200}?)(?<=\S)\1(?!\w)"
)

ADDRESS_HINT = re.compile(r"[@/\\]|\.[a-z]{2}")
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
    if ADDRESS_HINT.search(text):
        text = ADDRESS.sub(OMITTED, text)
    return unwrap(text, language)


def strip_html(text: str) -> str:
    def replacement(tag: re.Match[str]) -> str:
        name = (tag[1] or "").lower()
        return "" if name in ("a", "span") or INLINE_TAG.fullmatch(name) else BREAK

    return TAG.sub(replacement, ADJACENT_LINKS.sub(BREAK, UNREAD.sub(BREAK, text)))


def strip_markdown(text: str) -> str:
    if "```" in text or "~~~" in text:
        text = FENCED_CODE.sub(BREAK, text)
    if "]" in text:
        text = IMAGE.sub(OMITTED, LINK_DEFINITION.sub("", text))
        text = LINK.sub(r"\1", text.replace(") [", f"){OMITTED}["))
    if any(mark in text for mark in "*_`~"):
        text = EMPHASIS.sub(r"\2", text.replace("** **", f"**{OMITTED}**"))
    return text
