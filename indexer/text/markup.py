"""Removing HTML, Markdown and LaTeX.

Any field may hold them, whole or in fragments and beside plain "a < b", so markup is recognised
piece by piece instead of being parsed. What is opened and never closed removes nothing. Every
pattern takes linear time.
"""

import html
import re

BREAK = "\n\n"
OMITTED = " … "
SENTENCE_BREAK = re.compile(r"[a-z]{2} [a-z]{2,}+[.!?](?:\s++[A-Z]|\s*+\Z)")

UNREAD = re.compile(
    r"<!--(?>(?:(?!<!--|-->).)*)-->"
    r"|<(script|style|svg|template|nav)\b[^<>]*+>(?>(?:(?!</?\1\b).)*)</\1\s*>",
    re.DOTALL | re.IGNORECASE,
)
PREFORMATTED = re.compile(
    r"<pre\b[^<>]*+>(?P<code>(?>(?:(?!</?pre\b).)*))</pre\s*>", re.DOTALL | re.IGNORECASE
)
TAG = re.compile(
    r"</?([a-z][\w:-]*+)"
    r"""(?>(?:\s++[\w:@.-]++(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s<>]++))?)*)\s*+/?>"""
    r"|<[!?][a-z][^<>]*+>|<!\[CDATA\[|\]\]>",
    re.IGNORECASE,
)
INLINE_TAGS = {"a", "abbr", "b", "cite", "code", "em", "font", "i", "kbd", "mark", "q", "small"}
INLINE_TAGS |= {"span", "strong", "sub", "u", "wbr", "acronym", "dfn", "samp", "tt", "var"}
HTML_HINT = re.compile(r"<(?:/[a-z]|!--|(?:br|hr|img|li|p|div)\b|[a-z]++ [a-z-]++=)", re.IGNORECASE)
ENTITY = re.compile(r"&(?:amp;)?#?\w{1,32};")
# Links and spans run on inside a sentence, but two in a row are items of a menu.
ADJACENT_LINKS = re.compile(r"(</(?:a|span)>)\s*+(?=<(?:a|span)\b)", re.IGNORECASE)

# A longer row of tildes or backticks, or one with an empty line after it, underlines a heading.
FENCED_CODE = re.compile(
    r"^ *+(```|~~~)[`~]?+[^`~\n]*+\n(?!\s*\n)(?P<code>(?>(?:(?! *+\1).*\n)*)) *+\1[`~]*+",
    re.MULTILINE,
)
IMAGE = re.compile(r"!\[[^\[\]]*+\]\((?>(?:[^()]|\([^()]*+\))*)\)")
LINK = re.compile(r"\[([^\[\]]*+)\](?:\((?>(?:[^()]|\([^()]*+\))*)\)|\[[^\[\]]*+\])")
LINK_DEFINITION = re.compile(r"^ *+\[[^\[\]\n]++\]: *+\S*[./#].*", re.MULTILINE)
EMPHASIS = re.compile(
    # It starts with a set of characters, which lets the search skip quickly over the rest.
    r"(([*_`~])(?<![\w*].)(?:(?<!~)\2{0,2}+|~))(?=\S)([^*`~]{1,200}?)(?<=\S)\1(?!\w)"
)

LATEX_HINT = re.compile(r"\\(?:[a-zA-Z]{3,}+\*?\{|[(\[]|[a-z]{2}[^$\n]{0,80}+(?<! )\$)")
DISPLAYS = "equation|align|eqnarray|gather|multline|displaymath|tabular|verbatim|thebibliography"
# As in Pandoc, a formula has no space just inside its dollars, so "$5 or $6" is none.
FORMULA = re.compile(r"\$\$[^$]{1,2000}+\$\$|\$(?=\S)[^$\n]{1,200}+(?<=\S)\$(?![\w{])")
BRACKETED_FORMULA = re.compile(
    rf"\\begin\{{({DISPLAYS})\*?\}}(?>(?:(?!\\(?:begin|end)\{{\1).)*)"
    r"|\\[(\[](?>(?:(?!\\[][()]).)*)\\[)\]]",
    re.DOTALL,
)
STYLED = re.compile(
    r"(?:\\(?:emph|text\w*|underline|mbox)\{|\{\\(?:it|em|bf|sc|tt) )([^{}]*+)\}",
)
HEADING = re.compile(r"\\(?:(?:sub)*+section|chapter|paragraph|title|caption|footnote)\*?\{")
COMMAND = re.compile(
    r"(?<![\w:])\\[a-zA-Z]++\*?(?>(?:\[[^\[\]]*+\]|\{[^{}]*+\})*)|\\\w+\{[^{}]*+\}|\\\\|\\(?=\W)"
)


def strip(text: str) -> str:
    if "<" in text:
        text = strip_html(text)
    if "''" in text:  # A typewriter's ``quotation marks''.
        text = text.replace("``", '"').replace("''", '"')
    has_commands = "\\" in text and is_latex(text)
    if "$" in text:
        text = FORMULA.sub(OMITTED, text)
    return strip_markdown(strip_latex(text) if has_commands else text)


def is_latex(text: str) -> bool:
    return bool(LATEX_HINT.search(text))


def strip_html(text: str) -> str:
    text = PREFORMATTED.sub(unless_prose, UNREAD.sub(BREAK, text))
    return _without_tags(ADJACENT_LINKS.sub(BREAK, text))


def visible(text: str) -> str:
    """What a reader would see of a text that is HTML, code and all. Any other stays as it is."""
    if "<" in text and HTML_HINT.search(text):
        return html.unescape(_without_tags(UNREAD.sub(BREAK, text)))
    return ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text


def _without_tags(text: str) -> str:
    parts = TAG.split(text)
    parts[1::2] = ["" if name and name.lower() in INLINE_TAGS else BREAK for name in parts[1::2]]
    return "".join(parts)


def strip_markdown(text: str) -> str:
    if "```" in text or "~~~" in text:
        text = FENCED_CODE.sub(unless_prose, text)
    if "]" in text:
        text = IMAGE.sub(OMITTED, LINK_DEFINITION.sub("", text))
        text = LINK.sub(r"\1", text.replace(") [", f"){OMITTED}["))
    if "*" in text or "_" in text or "`" in text or "~~" in text:
        text = EMPHASIS.sub(r"\3", text.replace("** **", f"**{OMITTED}**"))
    return text


def strip_latex(text: str) -> str:
    text = BRACKETED_FORMULA.sub(OMITTED, text).replace("~", " ")
    text = STYLED.sub(r"\1", STYLED.sub(r"\1", text))
    return COMMAND.sub(OMITTED, HEADING.sub(BREAK, text))


def unless_prose(block: re.Match[str]) -> str:
    """Leave out a block of code. A mail archive puts prose in such blocks, and that stays."""
    code = block["code"]
    sentences = len(SENTENCE_BREAK.findall(code))
    return f"{BREAK}{code}{BREAK}" if sentences > len(code) / 400 else BREAK
