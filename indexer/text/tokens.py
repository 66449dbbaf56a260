"""Split prose into words. Each keeps the space that follows it, so joining them gives the text."""

import functools
import itertools
import re
from collections import Counter

from indexer.text.languages import Language

# Groups are atomic and never possessive, on which Python before 3.11.5 can loop for ever.
WORD = r"""
    (?>(?:[A-Za-z]\.){2,})                                          # U.S.
  | (?:Mrs?|Ms|Dr|Prof|St|Mt|Fig|Eq|vs|al)\. | [A-Z]\.(?=\ [a-z])   # Dr., E. coli
  | (?:(?<![^\s(/"“])\.(?=[A-Za-z]{2}))?                            # .NET
    [^\W_][\w\u0300-\u036f]*+
    (?>(?:(?: [-–] | \.(?![A-Z][a-z]|[A-Z]\b)                       # COVID-19, Node.js
         | (?<=[A-Z\d])[/&](?=[A-Z\d]) | (?<=\d),(?=\d{3})          # TCP/IP, R&D, 1,000
         | (?<=\b[OD])'(?=[A-Z]) | (?<=aujourd)'                    # O'Brien
       )\w++)*)
    (?:\+\+\d*+ | [+\#](?![\w+]) | (?<=\b[A-Z])\*)?                 # C++, C#, A*
"""


@functools.cache
def pattern(language: Language) -> re.Pattern[str]:
    choices = "|".join(filter(None, (language.clitics, WORD, r"\S")))
    # Most words are letters and then a space, so that case comes first.
    return re.compile(rf"[^\W_]++\ |(?:{choices})\ ?|\n", re.VERBOSE)


def split(text: str, language: Language) -> list[str]:
    return pattern(language).findall(text.replace("n't", " n't"))


def recased(words: list[str], text: str, language: Language) -> list[str]:
    """Give words in Title Case or UPPER CASE lines their usual case, so they are not tagged as
    names.
    """
    lines = text.split("\n")
    if not any(map(is_heading, lines)):
        return words
    in_headings: list[tuple[int, bool]] = []
    usual: Counter[str] = Counter()
    start = 0
    for line, end in zip(lines, line_ends(words), strict=True):
        if is_heading(line):
            in_headings += zip(range(start, end), itertools.repeat(line.isupper()))
        else:
            usual.update(map(str.rstrip, words[start + 1 : end]))
        start = end + 1
    words = words.copy()
    for place, is_shouted in in_headings:
        bare = words[place].rstrip()
        lower = bare.lower()
        if bare == lower or usual[bare] > usual[lower]:
            continue
        if usual[bare.title()] > usual[lower]:
            words[place] = words[place].title()
        elif usual[lower] or ((is_shouted or bare.istitle()) and is_ordinary(bare, language)):
            words[place] = words[place].lower()
    return words


def line_ends(words: list[str]) -> list[int]:
    return [*(place for place, word in enumerate(words) if word == "\n"), len(words)]


def is_heading(line: str) -> bool:
    if line.isupper():
        return " " in line
    if len(line) > 200 or line.endswith("."):  # This is a sentence, even if it is full of names.
        return False
    initials = [word[0] for word in line.split() if len(word) > 3 and word[0].isalpha()]
    return len(initials) > 1 and sum(map(str.isupper, initials)) >= 0.8 * len(initials)


def is_ordinary(word: str, language: Language) -> bool:
    """Whether a heading's word, seen nowhere else in the text, is likely no name or acronym."""
    return language.frequency(word.lower()) > (1e-4 if word.isupper() and len(word) <= 3 else 0)
