"""Repairing words that were cut apart or run together, by which words the language knows."""

import re

from indexer.text.languages import Language

LINE_END_HYPHEN = "\xad"
"""`lines.unwrap` leaves this where a line ended in a hyphen. Cleaning removes all others."""
# Each pattern starts with a set of characters, which lets the search skip quickly over the rest.
CUT = re.compile(r"[-\xad\u200b](?:(?<!-)\u200b*+|(?<=[^\W\d_]-) (?=[^\W\dA-Z_]))")
DOT_IN_WORD = re.compile(r"\.(?<=[a-z]{2}\.)(?=[a-z]{2})")
COMMON = 3e-5
"""Three letters after a dot are a file's extension, unless they are a word as common as this."""
LETTERS = re.compile(r"\w{0,40}")


def mend(text: str, language: Language) -> str:
    if "- " in text or LINE_END_HYPHEN in text or "\u200b" in text:
        text = CUT.sub(lambda cut: _closed(cut, language), text)
    # "pool.our" shows that a text lacks the spaces after its full stops. "node.js" does not.
    if any(not language.stop_words.isdisjoint(_sides(dot)) for dot in DOT_IN_WORD.finditer(text)):
        text = DOT_IN_WORD.sub(lambda dot: ". " if _ends_sentence(dot, language) else ".", text)
    return text


def _ends_sentence(dot: re.Match[str], language: Language) -> bool:
    _, right = sides = _sides(dot)
    is_extension = len(right) < 4 and language.frequency(right) < COMMON
    return not is_extension and any(side in language.frequencies for side in sides)


def _closed(cut: re.Match[str], language: Language) -> str:
    """Nothing if the cut parts two halves of one word, and else what belongs between two words."""
    left, right = _sides(cut)
    known = language.frequencies
    if left + right in known or language.segmenter or not (left and right):
        return ""
    is_loose = cut[0] == "- "
    if is_loose and right in language.stop_words:
        return cut[0]  # "pre- and post-war"
    if right[0].isdigit() or (left in known and right in known):
        return {"- ": "- ", LINE_END_HYPHEN: "-"}.get(cut[0], " ")
    return ""


def _sides(found: re.Match[str]) -> tuple[str, str]:
    """The words before and after a match, in lower case."""
    text, (start, end) = found.string, found.span()
    before, after = LETTERS.match(text[max(start - 40, 0) : start][::-1]), LETTERS.match(text, end)
    assert before and after
    return before[0][::-1].lower(), after[0].lower()
