"""Choosing the default method's phrases: the best ones that do not repeat each other."""

import re
from collections.abc import Iterator

from indexer.extraction.candidates import span_key
from indexer.extraction.default.acronyms import initials
from indexer.extraction.method import Ranking
from indexer.text.tagged import Text

RECURRING = 3
PADDING = re.compile(".*OT?|[WG]+")


def distinct(text: Text, ranking: Ranking) -> Iterator[int]:
    """Yield candidates best first, skipping those that only repeat a better one."""
    candidates = ranking.candidates
    spans, counts = candidates.spans(), candidates.counts.tolist()
    # Keys between bars and spaces, so that one search finds a whole key or any run of its words.
    taken = passed_over = ""
    recurring: list[str] = []
    spelled_out: set[str] = set()
    acronyms: set[str] = set()
    for number in ranking.best_first():
        key, (start, end), is_once = candidates.keys[number], spans[number], counts[number] == 1
        words, padding = f" {key} ", PADDING.match(text.tags, start, end)
        letters = "".join(initials(key)) if key.count(" ") >= 2 else ""  # Two match by chance.
        is_acronym = end - start == 1 and text.traits["acronym"][start]
        if words in taken or (is_once and words in passed_over):
            continue  # A fragment.
        if (
            (padding and f"| {span_key(text, padding.end(), end)} |" in taken)  # "new heat pump"
            or (is_once and any(core in words for core in recurring))  # "heat pump ices"
            or (key in spelled_out if is_acronym else letters in acronyms)
        ):
            passed_over += f"|{words}|"
            continue
        taken += f"|{words}|"
        spelled_out.add(letters)
        if is_acronym:
            acronyms.add(key)
        if counts[number] >= RECURRING and " " in key:
            recurring.append(words)
        yield number
