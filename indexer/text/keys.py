"""A phrase's key, which is the same for its case, plural, hyphen and regional variants only.

A stemmer would need less code, but it merges "university" with "universe".
"""

import functools
import re

from indexer.core.options import Options
from indexer.text.characters import normalise
from indexer.text.languages import LANGUAGES, Language
from indexer.text.lemmas import dictionary_form
from indexer.text.mending import mend
from indexer.text.tokens import split

HYPHEN = re.compile("[-–]")
CJK_RUN = re.compile(r"[\u3000-\u9fff]+")
CJK_SPACE = re.compile(r" (?:(?<=[\u3000-\u9fff] )|(?=[\u3000-\u9fff]))")

# A supposed singular that is this much rarer is another word, as "physic" is beside "physics".
RAREST_SINGULAR = 1 / 40
RAREST_SPELLING = 1 / 3
UNLISTED = 3e-7


def phrase_key(text: str, language: str = "en") -> str:
    """The key that extraction gives to `text`, so "Neural-Networks" gives "neural network"."""
    spoken = LANGUAGES[language]
    if text.isupper() and " " in text:
        text = text.lower()
    text = CJK_RUN.sub(r" \g<0> ", mend(normalise(text), spoken))
    words = split(" ".join(text.split()), spoken)
    return finish(" ".join(word_key(word, spoken) for word in words))


def synonym_keys(options: Options) -> dict[str, str]:
    """Map each synonym's key to the key of its group's first phrase."""
    groups = [[phrase_key(p, options.main_language) for p in group] for group in options.synonyms]
    return {key: group[0] for group in groups for key in group}


def finish(joined: str) -> str:
    """Turn word keys joined by spaces into a phrase's key."""
    key = joined.replace(" '", "'").replace("' ", "'") if "'" in joined else joined
    return key if key.isascii() else CJK_SPACE.sub("", key)


def word_key(word: str, language: Language) -> str:
    word = word.rstrip(" ")
    if word.isalnum():
        return respelled(singular(word, language), language)
    if word.endswith(".") and len(word) > 3 and not word[1::2].strip("."):
        return word[::2].lower()  # U.S.
    parts = [part for part in HYPHEN.split(word) if part] or [word]
    if len(parts) > 1 and parts[0].lower() in language.prefixes:
        parts[:2] = [parts[0] + parts[1]]
    return " ".join(respelled(singular(part, language), language) for part in parts)


def respelled(word: str, language: Language) -> str:
    """One of a word's regional spellings: "color" for "colour", but not "for" for "four"."""
    if (other := language.respelled(word)) == word:
        return word
    known = language.frequencies
    return other if known.get(other, 0) >= RAREST_SPELLING * known.get(word, UNLISTED) else word


def singular(word: str, language: Language) -> str:
    lower = word.lower()
    if lower in language.irregular:
        return language.irregular[lower]
    if len(word) < 3 or not (language.lemmas == "all" or lower.endswith(plural_endings(language))):
        return lower
    if word[-1] == "s" and word[-2].isupper():
        return lower[:-1]  # GPUs
    if word[-1] == "S" and (len(word) <= 4 or not word.isupper()):
        return lower  # AIDS, macOS
    if lower in language.invariant or lower.endswith(invariant_endings(language)):
        return lower
    if not re.search("[aeiouyà-ÿ]", lower):
        return lower  # dns
    forms = [lower[: -len(end)] + new for end, new in language.plurals if lower.endswith(end)]
    lemma = dictionary_form(lower, language) if language.lemmas else None
    if lemma and (language.lemmas == "all" or lemma in (lower, *forms)):
        return lemma
    known = language.frequencies
    best = max(forms, key=lambda form: known.get(form, 0.0), default=lower)
    return best if known.get(best, UNLISTED) >= RAREST_SINGULAR * known.get(lower, 0.0) else lower


@functools.cache
def plural_endings(language: Language) -> tuple[str, ...]:
    return tuple(ending for ending, _ in language.plurals)


@functools.cache
def invariant_endings(language: Language) -> tuple[str, ...]:
    return tuple(entry[1:] for entry in language.invariant if entry.startswith("-"))
