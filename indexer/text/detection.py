"""Detecting a text's language, with fastText's model of 176 languages."""

import functools
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, get_args

from indexer.core.documents import Document
from indexer.core.options import LanguageCode
from indexer.text.cleaning import clean
from indexer.text.languages import LANGUAGES

GLANCE, SLICES, SLICE = 2, 6, 160
"""A text is judged by a few slices of so many characters, evenly spread."""
STOP_SHARE, OWN_SHARE, OWN_WORDS = 0.2, 0.08, 3
"""A glance settles a text with this many of the main language's stop words, and of its very own."""
SURE = ((20, 0.4), (8, 0.6), (3, 0.9))
"""From how many words on, what probability is enough. Fewer words than the last are never."""
BEYOND_DOUBT = 0.9
"""If the model is this sure after a glance, it is not shown the other slices."""
SURE_TO_SKIP = 0.6
"""A text loses all its phrases if its language is one that we lack, so that takes at least this."""
LONG, OPENING = 2000, 10_000
"""A long text gets more than a glance. Its opening is enough to count towards a main language."""
CLEAR_MAJORITY = 2 / 3
HAN, KANA = re.compile("[\u4e00-\u9fff]+"), re.compile("[\u3041-\u30fa]+")
FEWEST_CHARACTERS, JAPANESE_HEADING = 4, 20


def detect(prose: Document, main: str) -> str:
    """The ISO 639 code of a cleaned document's language, or `main` if that is in doubt."""
    text = f"{prose.title} {prose.text}"
    glance = _sample(text, GLANCE if len(text) < LONG else SLICES)
    if main and _reads_like(glance.split(), main):
        return main
    sample = _sample(text, SLICES)
    words = sum(map(str.isalpha, sample.split()))
    if not sample.isascii() and (unspaced := _chinese_or_japanese(sample, words, main)):
        return unspaced
    code, chance = _best_guess(glance)
    if chance < BEYOND_DOUBT and glance != sample:
        code, chance = _best_guess(sample)
    needed = next((least for length, least in SURE if words >= length), float("inf"))
    return code if chance >= (needed if code in LANGUAGES else max(needed, SURE_TO_SKIP)) else main


def main_language(
    documents: Iterable[Document], earlier: LanguageCode | None = None
) -> LanguageCode:
    """The commonest language that we have. Only a clear majority replaces an `earlier` one."""
    openings = (Document(text[:OPENING], title[:OPENING]) for text, title in documents)
    counts = Counter(detect(clean(opening), "") for opening in openings)
    del counts[""]
    best: LanguageCode = max(get_args(LanguageCode), key=counts.__getitem__)
    is_enough = counts[best] > (CLEAR_MAJORITY * counts.total() if earlier else 0)
    return best if is_enough else earlier or "en"


def _sample(text: str, slices: int) -> str:
    if (step := len(text) // slices) <= SLICE:
        return text
    starts = range((step - SLICE) // 2, slices * step, step)
    return " ".join([text[start : start + SLICE] for start in starts])


def _reads_like(words: list[str], code: str) -> bool:
    """Whether the stop words leave no doubt, which takes a tenth of the model's time to see."""
    stop_words = list(filter(LANGUAGES[code].stop_words.__contains__, words))
    own = list(filter(_own_stop_words(code).__contains__, stop_words))
    is_enough = len(stop_words) >= STOP_SHARE * len(words) and len(own) >= OWN_SHARE * len(words)
    return is_enough and len(set(own)) >= OWN_WORDS


@functools.cache
def _own_stop_words(code: str) -> frozenset[str]:
    """The stop words that a language shares with none of our others."""
    others = (each.stop_words for each in LANGUAGES.values() if each.code != code)
    return LANGUAGES[code].stop_words.difference(*others)


def _chinese_or_japanese(sample: str, other_words: int, main: str) -> str | None:
    """The script tells these two better than the model, which leans on spaces."""
    han, kana = (sum(map(len, script.findall(sample))) for script in (HAN, KANA))
    if han + kana < max(2 * other_words, FEWEST_CHARACTERS):
        return None
    # A Japanese heading can do without kana, but a sentence cannot.
    is_japanese = kana > han / 20 or (main == "ja" and han < JAPANESE_HEADING)
    return "ja" if is_japanese else "zh"


def _best_guess(text: str) -> tuple[str, float]:
    labels, chances = _model().predict(text.replace("\n", " ").lower())
    return labels[0].removeprefix("__label__"), chances[0]


@functools.cache
def _model() -> Any:
    import fasttext

    return fasttext.load_model(str(Path(__file__).with_name("lid.176.ftz")))
