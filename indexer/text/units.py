"""Finding the word sequences that a text uses as one term, although their tags say otherwise.

"Research and development", "check in desk", "no fault divorce" and "vitamin A" each have a function
word in them. Such a sequence is a unit if it recurs, and its other words seldom occur without it.
"""

import numpy as np

from indexer.core.arrays import Bools, Ints, group, ranks
from indexer.text.tagged import Texts

FEWEST = 3
MOST_CHECKED = 500
"""Each check reads the whole text, so only this many of a text's sequences are checked."""
LONGEST_JOINT = 3
"""The most function words in a row inside a unit."""
LOOSEST, TIGHTEST = 0.5, 0.75
"""A unit has at least the first share of each of its words' uses, and the second share of one's."""


def bind_units(texts: Texts) -> None:
    """Tag the words of units as nouns, and mark them in `texts.is_bound`."""
    # A copy is contiguous, which makes each check several times as fast.
    is_joint, hashes = texts.traits["joins"], texts.traits["hash"].copy()
    for start, end in zip(*(each.tolist() for each in _proposals(texts, is_joint)), strict=True):
        number = texts.starts.searchsorted(start, "right") - 1
        first, words = texts.starts[number], hashes[start:end]
        own = hashes[first : texts.ends[number]]
        places = (own[: len(own) - len(words) + 1] == words[0]).nonzero()[0]
        inside = places[:, None] + np.arange(len(words))
        inside = inside[(own[inside] == words).all(1)] + first
        if len(inside) >= FEWEST:
            shares = [
                len(inside) * (words == word).sum() / np.count_nonzero(own == word)
                for word in words[~is_joint[start:end]]
            ]
            if min(shares) >= LOOSEST and max(shares) >= TIGHTEST:
                texts.codes[inside[~texts.tagged("P", inside)]] = ord("N")
                texts.is_bound[inside[:, :-1]] = True


def _proposals(texts: Texts, is_joint: Bools) -> tuple[Ints, Ints]:
    """One occurrence of each sequence that may be a unit. Each is built around a run of joints."""
    edges = (is_joint[1:] != is_joint[:-1]).nonzero()[0] + 1
    if is_joint[0]:
        edges = np.append(0, edges)
    starts, ends = edges[::2], edges[1::2]
    kept = ends - starts <= LONGEST_JOINT
    starts, ends = starts[kept], ends[kept]
    follows_article, leads_to_noun = texts.tagged("T", starts - 1), texts.tagged("NPGM", ends)
    is_letter = texts.traits["lone capital"][starts] & (ends - starts == 1)

    # "the check in desk", whatever "check" is tagged as, and "research and development".
    has_left = texts.tagged("NPGM", starts - 1)
    has_left |= texts.tagged("VDJ", starts - 1) & texts.tagged("T", starts - 2)
    inner = has_left & (leads_to_noun | texts.tagged("V", ends) & ~is_letter)
    final = has_left & is_letter & ~texts.tagged("VM", ends)  # "vitamin A", but no "recipe I use".
    leading = follows_article | texts.traits["negates"][starts]  # "an out of office reply"
    leading &= leads_to_noun | texts.tagged("JVD", ends) & follows_article

    firsts = np.concatenate([starts[inner] - 1, starts[final] - 1, starts[leading]])
    lasts = np.concatenate([ends[inner] + 1, ends[final], ends[leading] + 1])
    distinct, numbers = group(texts.ids(firsts, lasts))
    # Only an article shows that a sequence starts with its joint, and one article is enough.
    is_wanted = (np.bincount(numbers) >= FEWEST - 1) | (distinct >= len(firsts) - leading.sum())
    wanted = distinct[is_wanted]
    wanted = wanted[firsts[wanted].argsort(kind="stable")]
    wanted = wanted[ranks(texts.documents[firsts[wanted]]) < MOST_CHECKED]
    return firsts[wanted], lasts[wanted]
