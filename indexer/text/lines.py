"""Joining hard-wrapped lines, while keeping headings and list items apart."""

import itertools
import re
from collections.abc import Iterator

from indexer.text.mending import LINE_END_HYPHEN

BULLET = re.compile(r"(?:[-*+–—o]|#{1,6}|\(?(?:\d{1,3}|[a-z])[.)]) |[•·▪◦‣●■□・|]")
SENTENCE_END = re.compile(r"[.!?](?:\s|$)|。")
CJK = re.compile(r"[\u3000-\u9fff]")
NARROWEST_WRAP = 20
WIDE_LINE = 50


def split_lines(text: str) -> list[str]:
    """The lines, with single spaces between words."""
    return [
        line.strip() if "  " not in line and line.isprintable() else " ".join(line.split())
        for line in text.splitlines()
    ]


def unwrap(lines: list[str]) -> list[str]:
    """Join wrapped lines, and drop empty ones."""
    bare = (line.lstrip("> ") for line in lines)
    blocks = [list(block) for filled, block in itertools.groupby(bare, bool) if filled]
    joined = "\n".join([b[0] if len(b) == 1 else "".join(rejoined(b)) for b in blocks])
    return joined.split("\n") if joined else []


def rejoined(block: list[str]) -> Iterator[str]:
    width = max(map(len, block))
    is_wrapped = (
        width >= NARROWEST_WRAP
        and any(line[:1].islower() or CJK.match(line) for line in block[1:])
        and any(SENTENCE_END.search(line) or len(line) >= WIDE_LINE for line in block)
    )
    for line, following in itertools.pairwise(block):
        if line.endswith("-") and line[-2:-1].isalpha() and following[:1].isalnum():
            yield line[:-1] + LINE_END_HYPHEN
        elif is_wrapped and runs_on(line, following, width):
            yield line if CJK.match(following) else f"{line} "
        else:
            yield f"{line}\n"
    yield block[-1]


def runs_on(line: str, following: str, width: int) -> bool:
    if line.startswith("#") or line.isupper() or BULLET.match(following):
        return False
    if CJK.match(following):
        return len(line) >= 0.9 * width
    reach = len(line) + len(following.partition(" ")[0])
    return reach >= (min(0.6 * width, WIDE_LINE) if following[:1].islower() else 0.95 * width)
