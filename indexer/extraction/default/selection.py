"""Choosing the default method's phrases: the best ones that do not repeat each other."""

import itertools
import re
from collections.abc import Iterable, Iterator

import numpy as np

from indexer.core.arrays import Ints
from indexer.extraction.candidates import Candidates
from indexer.extraction.default.acronyms import initials
from indexer.extraction.method import Ranking
from indexer.text.tagged import Texts

RECURRING = 3
PADDING = re.compile(".*OT?|[WG]+")

Finalist = tuple[int, int, int, int, int, bool, bool, bool]
"""A candidate's number, id, start, end and count; and three flags that `distinct` names."""


def distinct(texts: Texts, ranking: Ranking, top: int) -> Ints:
    candidates, order = ranking.candidates, ranking.best_first()
    starts, ends = candidates.spans.only(order)
    is_acronym = (ends - starts == 1) & texts.traits["acronym"][starts]
    may_be_padded = texts.tagged("WG", starts) | (texts.count(texts.tagged("O"), starts, ends) > 0)
    may_end_in_verb = texts.traits["may be a verb"][ends - 1] & (ends - starts > 2)
    columns = (
        order,
        candidates.ids[order],
        starts,
        ends,
        candidates.counts[order],
        is_acronym,
        may_be_padded,
        may_end_in_verb,
    )
    lists = [column.tolist() for column in columns]
    edges = candidates.documents.searchsorted(np.arange(len(texts) + 1)).tolist()
    has_acronym = np.bincount(candidates.documents, is_acronym, len(texts)).tolist()
    chosen: list[int] = []
    for (start, end), acronyms in zip(itertools.pairwise(edges), has_acronym, strict=True):
        finalists = zip(*[column[start:end] for column in lists], strict=True)
        chosen += itertools.islice(unrepeated(texts, finalists, candidates, acronyms), top)
    return np.array(chosen, np.intp)


def unrepeated(
    texts: Texts, finalists: Iterable[Finalist], candidates: Candidates, has_acronym: float
) -> Iterator[int]:
    """Yield one document's candidates best first, skipping those that only repeat a better one."""
    # Keys between bars and spaces, so that one search finds a whole key or any run of its words.
    taken = passed_over = ""
    recurring: list[str] = []
    spelled_out: set[str] = set()
    acronyms: set[str] = set()
    full_keys, listed = candidates.full_keys, candidates.listed
    for number, id, start, end, count, is_acronym, may_be_padded, may_end_in_verb in finalists:
        key = full_keys.get(id) or texts.key(start, end)
        words = f" {key} "
        is_fragment = words in taken or (count == 1 and words in passed_over)
        # The user's synonyms stand for other words too, so they are more than a fragment.
        if is_fragment and id not in listed:
            continue
        padding = may_be_padded and PADDING.match(texts.tags, start, end)
        # The initials of two words would match by chance.
        letters = initials(key) if has_acronym and key.count(" ") >= 2 else ""
        if (
            (padding and f"| {texts.key(padding.end(), end)} |" in taken)  # "new heat pump"
            # "old heat pump", and "heat pump ices"
            or (recurring and count == 1 and any(core in words for core in recurring))
            or (may_end_in_verb and count == 1 and f"| {texts.key(start, end - 1)} |" in taken)
            or (key in spelled_out if is_acronym else letters in acronyms)
        ):
            passed_over += f"|{words}|"
            continue
        taken += f"|{words}|"
        if letters:
            spelled_out.add(letters)
        if is_acronym:
            acronyms.add(key)
        if count >= RECURRING and " " in key:
            recurring.append(words)
        yield number
