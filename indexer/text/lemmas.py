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
    if (lemma := _look_up(word, language.code)) or language.family != "closed":
        return lemma
    for cut in range(3, len(word) - SHORTEST_PART):
        if word[cut:] in language.frequencies and (lemma := _look_up(word[cut:], language.code)):
            return word[:cut] + lemma
    return None


def _look_up(word: str, code: str) -> str | None:
    """Only a noun's or an adjective's form is wanted: "Waren" is from "Ware", and not "sein"."""
    cases = (word, word.capitalize()) if code == "de" else (word,)
    lemmas = [lemma.lower() for each in cases if (lemma := _dictionary(code)(each, code))]
    plain = word.translate(PLAIN_VOWELS)
    alike = (
        lemma
        for lemma in lemmas
        if len(lemma) <= len(word)
        and plain.startswith(lemma.translate(PLAIN_VOWELS)[: max(2, len(lemma) - 2)])
    )
    return min(alike, key=len, default=word if word in lemmas else None)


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
