"""Dictionary forms, for the languages whose plurals no table of endings can undo."""

import functools
from collections.abc import Callable
from pathlib import Path

from indexer.core.home import built_once, home
from indexer.text.languages import Language

SHORTEST_PART = 4
PLAIN_VOWELS = str.maketrans("äöüë", "aoue")


def dictionary_form(word: str, language: Language) -> str | None:
    """The uninflected form of a lower-case word, or None if the dictionary lacks it.

    A closed compound is inflected at its end, so its longest known ending stands for it.
    """
    code = language.code
    if language.family != "closed":
        return _look_up(word, code)
    if lemma := _last_form(word, code):
        return lemma
    for cut in range(3, len(word) - SHORTEST_PART):
        if word[cut:] in language.frequencies and (lemma := _last_form(word[cut:], code)):
            return word[:cut] + lemma
    # A noun can be listed only as a verb's form, as Dutch "les" is. It has no ending to lose.
    return word if _dictionary(code)(word, code) else None


@functools.lru_cache(maxsize=20_000)
def _last_form(word: str, code: str) -> str | None:
    """Follow the dictionary to its end: "Typen" is from "Type", and that is from "Typ"."""
    lemma = _look_up(word, code)
    if lemma and len(lemma) < len(word):
        return _last_form(lemma, code) or lemma
    return lemma


def _look_up(word: str, code: str) -> str | None:
    """Only a noun's or an adjective's form is wanted: "Dienst" is not from "dienen"."""
    cases = (word, word.capitalize()) if code == "de" else (word,)
    lemmas = [lemma.lower() for each in cases if (lemma := _dictionary(code)(each, code))]
    if not lemmas:
        return None
    if "ß" not in word:  # The dictionary has the spellings of before 1996, such as "Prozeß".
        lemmas = [lemma.replace("ß", "ss") for lemma in lemmas]
    plain = word.translate(PLAIN_VOWELS)

    def begins_with(letters: str) -> bool:
        return plain.startswith(letters.translate(PLAIN_VOWELS))

    alike = (
        lemma
        for lemma in lemmas
        if len(lemma) <= len(word) and begins_with(lemma[: max(2, len(lemma) - 2)])
    )
    return min(alike, key=lambda lemma: (not begins_with(lemma), len(lemma)), default=None)


@functools.cache
def _dictionary(code: str) -> Callable[[str, str], str | None]:
    import simplemma
    from simplemma.strategies import DictionaryLookupStrategy
    from simplemma.strategies.dictionaries import TrieDictionaryFactory

    # As a trie, German takes a few megabytes. As the default dictionary, it takes over 100.
    def build(folder: Path) -> None:
        TrieDictionaryFactory(disk_cache_dir=str(folder)).get_dictionary(code)

    folder = built_once(home() / "models" / f"lemmas-{code}-{simplemma.__version__}", build)
    return DictionaryLookupStrategy(TrieDictionaryFactory(disk_cache_dir=str(folder))).get_lemma
