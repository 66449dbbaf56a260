"""Split prose into words. Each keeps the space that follows it, so joining them gives the text."""

import functools
import re

from indexer.text.languages import Language

WORD = r"""
    (?>(?:[A-Za-z]\.){2,})                                          # U.S.
  | (?:Mrs?|Ms|Dr|Prof|St|Mt|Fig|Eq|vs|al)\. | [A-Z]\.(?=\ [a-z])   # Dr., E. coli
  | (?:(?<![^\s(/"“])\.(?=[A-Za-z]{2}))?                            # .NET
    (?:(?>(?:\d\d?|[NOS])'?,){1,5}(?=(?:\d\d?|[NOS])'?-[a-z]))?      # 2,4-dinitrophenol
    [^\W_][\w\u0300-\u036f]*+
    (?:(?:(?<=[Pp]oly)|(?<=bis)|(?<=tris))\([\w\ ,-]{3,60}\)\w*+       # poly(vinyl chloride)
      |\([IV]{2,3}\))?                                               # iron(III)
    (?>(?:(?: [-–] | \.(?![A-Z][a-z]|[A-Z]\b)                       # COVID-19, Node.js
         | (?<=[A-Z\d])[/&](?=[a-z]*+[A-Z\d]) | (?<=\d),(?=\d{3})   # TCP/IP, R&D, 1,000
         | (?<=\b[OD])'(?=[A-Z]) | (?<=aujourd)'                    # O'Brien
       )\w++)*)
    (?:\+\+\d*+ | [+\#](?![\w+]) | (?<=\b[A-Z])\*)?                 # C++, C#, A*
"""
# These match nothing that the rest would not. They come first because they are quicker.
COMMONEST = r"[a-zA-ZÀ-ÖØ-öø-ÿ]++\ | [,.]\ | [a-zß-öø-ÿ]{3,}+(?=[,.]\s)"


@functools.cache
def pattern(language: Language) -> re.Pattern[str]:
    choices = "|".join(filter(None, (language.clitics, WORD, r"\S")))
    return re.compile(rf"{COMMONEST}|(?:{choices})\ ?|\n", re.VERBOSE)


def split(text: str, language: Language) -> list[str]:
    return pattern(language).findall(text.replace("n't", " n't"))
