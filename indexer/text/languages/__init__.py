"""The rules and word lists of each language, in one TOML file each. en.toml explains them."""

import functools
import hashlib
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
    spacy_model: str
    tagger: Literal["distilled", "spacy", "sudachi"] = "spacy"
    model: str
    stemmer: str | None = None
    analyzer: str
    head_first: bool = False
    clitics: str = ""
    noun_phrase: str
    phrase: str
    plurals: list[tuple[str, str]]
    spellings: list[tuple[str, str]] = field(default_factory=list)
    irregular: dict[str, str]
    invariant: frozenset[str]
    prefixes: frozenset[str]
    regions: frozenset[str]
    links: frozenset[str]
    stop_words: frozenset[str]
    weak_words: frozenset[str]
    generic_words: frozenset[str]

    @functools.cached_property
    def frequencies(self) -> dict[str, float]:
        """The probability of each lower-case word that occurs at least once in a million."""
        import wordfreq

        return wordfreq.get_frequency_dict(self.code, "small")

    def stems(self, key: str) -> list[str]:
        """The stems of a key's words, less those that only link others."""
        words = [w for w in key.split() if w not in self.links and w not in self.stop_words]
        for ours, theirs in self.spellings:
            words = [word.replace(ours, theirs) if word.find(ours) > 2 else word for word in words]
        stems: list[str] = self._stemmer.stemWords(words) if self.stemmer else words
        return stems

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
