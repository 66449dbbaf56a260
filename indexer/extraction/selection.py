"""From scores to the phrases that users see."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from indexer.core.documents import Keyphrase
from indexer.extraction.candidates import span_key
from indexer.extraction.default.acronyms import initials
from indexer.extraction.ranking import Ranking
from indexer.text.tagged import Text

LOWEST_SCORE = 1e-4
OCCURRENCES_READ = 12
RECURRING = 3
PADDING = re.compile(".*OT?|[WG]+")


def best_first(ranking: Ranking) -> list[int]:
    order: list[int] = np.argsort(-ranking.scores, kind="stable").tolist()
    return order


def distinct(text: Text, ranking: Ranking) -> Iterator[int]:
    """Best first, without the phrases that only repeat a better one."""
    candidates = ranking.candidates
    spans, counts = candidates.spans(), candidates.counts.tolist()
    # Keys between bars and spaces, so that one search finds a whole key or any run of its words.
    taken = passed_over = ""
    recurring: list[str] = []
    spelled_out: set[str] = set()
    acronyms: set[str] = set()
    for number in best_first(ranking):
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


def keyphrases(text: Text, ranking: Ranking, chosen: list[int]) -> list[Keyphrase]:
    if not chosen:
        return []
    candidates = ranking.candidates
    scores = ranking.scores[chosen] / max(ranking.scores[chosen[0]], 1e-30)
    scores[0] = 1
    spans: dict[int, list[tuple[int, int]]] = {number: [] for number in chosen}
    occurrences = (candidates.owners.tolist(), candidates.starts.tolist(), candidates.ends.tolist())
    for owner, start, end in zip(*occurrences, strict=True):
        if owner in spans:
            spans[owner].append((start, end))
    return [
        Keyphrase(label(text, spans[number], key := candidates.keys[number]), key, score)
        for number, score in zip(
            chosen, scores.astype(float).round(4).clip(LOWEST_SCORE).tolist(), strict=True
        )
    ]


def label(text: Text, spans: list[tuple[int, int]], key: str) -> str:
    """The commonest spelling. Headings, sentence openings and aliases count for less."""
    if len(spans) == 1:
        return "".join(text.written[spans[0][0] : spans[0][1]]).rstrip()
    votes: dict[str, float] = defaultdict(float)
    for start, end in spans[:OCCURRENCES_READ]:
        written = text.written[start:end]
        vote = 1.0 if span_key(text, start, end) == key else 1e-4
        if written != text.words[start:end]:
            vote /= 100
        elif start == 0 or text.tags[start - 1] == ".":
            vote /= 20
        votes["".join(written).rstrip()] += vote
    return max(votes, key=votes.__getitem__)
