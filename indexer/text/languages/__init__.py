"""The rules and word lists of each language, in one TOML file each. en.toml explains them."""

import functools
import hashlib
import re
import tomllib
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any, Literal, get_args

import Stemmer

from indexer.core.options import LanguageCode


@dataclass(frozen=True, eq=False, kw_only=True)
class Language:
    code: str
    digest: str
    """Changes whenever the language's file does."""
    name: str
    spacy_model: str
    has_chunker: bool = True
    """Whether spaCy finds its noun chunks."""
    tagger: Literal["bundled", "fetched"] = "fetched"
    segmenter: Literal["sudachi", "jieba"] | None = None
    """It also tags, and `labels` then turns the start of each of its labels into a letter."""
    labels: dict[str, str] = field(default_factory=dict)
    extra: tuple[str, str] | None = None
    """The extra that the language needs, and a module from it."""
    model: str
    static_from: Literal["model", "spacy"] = "spacy"
    stemmer: str | None = None
    analyzer: str
    family: Literal["open", "closed", "linked", "unspaced"]
    lemmas: Literal["all", "plurals"] | None = None
    has_optional_accents: bool = False
    clitics: str = ""
    noun_phrase: str
    phrase: str
    plurals: list[tuple[str, str]]
    spellings: dict[str, str] = field(default_factory=dict)
    irregular: dict[str, str] = field(default_factory=dict)
    invariant: frozenset[str]
    prefixes: frozenset[str]
    regions: frozenset[str]
    links: frozenset[str]
    stop_words: frozenset[str]
    weak_words: frozenset[str]
    generic_words: frozenset[str]
    joints: frozenset[str]
    negations: frozenset[str]
    oblique_endings: frozenset[str] = frozenset()
    singular_articles: frozenset[str] = frozenset()
    subordinators: frozenset[str] = frozenset()
    mail_headers: frozenset[str]
    subject_headers: frozenset[str]
    greetings: frozenset[str]
    furniture_cues: frozenset[str]
    furniture_words: frozenset[str]

    @property
    def head_first(self) -> bool:
        """Whether a phrase starts with its noun, and its modifiers follow."""
        return self.family == "linked"

    @functools.cached_property
    def frequencies(self) -> dict[str, float]:
        """The probability of each lower-case word that occurs at least once in a million."""
        import wordfreq

        return wordfreq.get_frequency_dict(self.code, "small")

    def stems(self, key: str) -> list[str]:
        """The stems of a key's words, less those that only link others."""
        words = [w for w in key.split() if w not in self.links and w not in self.stop_words]
        if self.spellings and self._spelling.search(key):
            words = list(map(self.respelled, words))
        stems: list[str] = self._stemmer.stemWords(words) if self.stemmer else words
        return stems

    def respelled(self, word: str) -> str:
        """The word as the other region would write it, whether or not that is a word."""
        return self._spelling.sub(lambda found: self.spellings[found[0]], word)

    @functools.cached_property
    def _spelling(self) -> re.Pattern[str]:
        """The letters must not be near the start of a word, as in "four" or "prise"."""
        choices = (rf"{ours}(?<=\w{{3}}{ours})" for ours in self.spellings)
        return re.compile("|".join(choices) or "(?!)")

    @functools.cached_property
    def _stemmer(self) -> Any:
        return Stemmer.Stemmer(self.stemmer, 0)

    def frequency(self, word: str) -> float:
        """The probability of a lower-case word, or of its rarest part if it has hyphens."""
        if "-" in word:
            return min(self.frequencies.get(part, 0.0) for part in word.split("-"))
        return self.frequencies.get(word, 0.0)


def load(code: str) -> Language:
    text = (files(__name__) / f"{code}.toml").read_text("utf-8")
    fields = tomllib.loads(text)
    fields |= {name: frozenset(words.split()) for name, words in fields.pop("lists").items()}
    return Language(code=code, digest=hashlib.sha256(text.encode()).hexdigest(), **fields)


LANGUAGES = {code: load(code) for code in get_args(LanguageCode)}


@functools.cache
def everywhere(name: str) -> frozenset[str]:
    """One of the word lists, from all languages together."""
    return frozenset().union(*(getattr(language, name) for language in LANGUAGES.values()))
