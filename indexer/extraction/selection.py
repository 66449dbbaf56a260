"""Turning ranked candidates into keyphrases with labels and relative scores."""

from collections import defaultdict

from indexer.core.documents import Keyphrase
from indexer.extraction.candidates import span_key
from indexer.extraction.method import Ranking
from indexer.text.tagged import Text

LOWEST_SCORE = 1e-4
OCCURRENCES_READ = 12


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
    """Return the commonest spelling. Headings, sentence openings and aliases count for less."""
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
