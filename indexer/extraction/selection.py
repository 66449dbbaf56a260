"""From scores to the phrases that users see."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from indexer.documents import Keyphrase
from indexer.extraction.acronyms import initials
from indexer.extraction.candidates import span_key
from indexer.extraction.ranking import Ranking
from indexer.extraction.text import Text

LOWEST_SCORE = 1e-4
OCCURRENCES_READ = 12
RECURRING = 3
PADDING = re.compile(".*OT?|[WG]+")


def best_first(ranking: Ranking) -> list[int]:
    order: list[int] = np.argsort(-ranking.scores, kind="stable").tolist()
    return order


def distinct(text: Text, ranking: Ranking) -> Iterator[int]:
    """Best first, without those that only repeat a better phrase: its fragments, its acronym, the
    phrase again behind "new", "using" or "list of", and a recurring phrase extended just once."""
    candidates = ranking.candidates
    spans = candidates.spans()
    counts = candidates.counts.tolist()
    taken = ""
    recurring: list[str] = []
    acronyms: set[str] = set()
    spelled_out: set[str] = set()
    for number in best_first(ranking):
        key, (start, end) = candidates.keys[number], spans[number]
        if f" {key} " in taken:
            continue
        padding = PADDING.match(text.tags, start, end)
        if padding and f"| {span_key(text, padding.end(), end)} |" in taken:
            continue
        if counts[number] == 1 and any(core in f" {key} " for core in recurring):
            continue
        if counts[number] >= RECURRING and " " in key:
            recurring.append(f" {key} ")
        if key.count(" ") >= 2:  # Two initials would match by chance.
            if (letters := "".join(initials(key))) in acronyms:
                continue
            spelled_out.add(letters)
        elif text.traits["acronym"][start]:
            if key in spelled_out:
                continue
            acronyms.add(key)
        taken += f"| {key} |"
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
