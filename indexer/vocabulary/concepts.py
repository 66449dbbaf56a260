"""A vocabulary, and the concepts that it is made of."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from indexer.core.documents import Topic
from indexer.core.errors import IndexerError
from indexer.core.options import REVISION
from indexer.text.keys import phrase_key
from indexer.text.languages import Language

if TYPE_CHECKING:
    from indexer.text.tagged import Texts
    from indexer.vocabulary.assignment import Assigner

FORMAT = 1
SURE = 200
"""The worth at which a single mention anywhere in a text is enough."""
MOST_CONCEPTS = 500_000
LONGEST_LABEL = 250


class Concept(NamedTuple):
    label: str
    variants: tuple[str, ...]
    """The phrases that mention it. The first gives its key."""
    worth: int = SURE
    """How readily a mention makes it a document's topic. Ten more make the odds e times as good."""
    documents: int = 0
    blocked: bool = False
    edited: bool = False
    """Whether the user has changed it, in which case learning leaves it alone."""
    uri: str = ""
    broader: tuple[str, ...] = ()
    """The labels of the concepts directly above it."""
    languages: tuple[str, ...] = ()
    """For SKOS, the language of each variant, or "" if it has none."""

    def variants_in(self, language: str) -> tuple[str, ...]:
        """Its variants in that language. "Gift" is not the same word in German and English."""
        if not self.languages:
            return self.variants
        tagged = zip(self.variants, self.languages, strict=True)
        return tuple(variant for variant, own in tagged if own in (language, ""))

    @property
    def is_pattern(self) -> bool:
        """Whether it blocks every topic that fits a label such as "chapter *"."""
        return self.blocked and "*" in self.label and self.variants == (self.label,)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    concepts: tuple[Concept, ...]
    language: str = "en"
    """The language of its keys."""
    is_closed: bool = False
    """True for a controlled vocabulary: nothing is learnt, and variants match by their stems."""
    edition: str = ""
    """For a file that was exported, the `id` of the vocabulary that it was made from."""
    path: str = ""
    """The file that it was read from, if it has labels in several languages to choose from."""
    _keys: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Those of its labels and variants, if they were stored. Computing 50,000 takes seconds."""
    _assigners: dict[str, Assigner] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        if len(self.concepts) > MOST_CONCEPTS:
            raise IndexerError(f"A vocabulary holds at most {MOST_CONCEPTS:,} concepts.")

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocabulary, (self.concepts, self.language, self.is_closed, self.edition)

    @cached_property
    def id(self) -> str:
        """A digest of all but the counts, which change without changing any document's topics."""
        rows = sorted(concept._replace(documents=0) for concept in self.concepts)
        digest = hashlib.sha256(json.dumps([rows, self.language, self.is_closed]).encode())
        return (
            f"v{digest.hexdigest()[:15]}"  # With the letter, no spreadsheet takes it for a number.
        )

    @cached_property
    def active(self) -> list[Concept]:
        """The concepts that can be topics, in an order that does not depend on the file's."""
        patterns = [each.label.casefold().split("*") for each in self.concepts if each.is_pattern]
        blocked = re.compile("|".join(_glob(parts) for parts in patterns) or "(?!)", re.DOTALL)
        return sorted(
            concept
            for concept in self.concepts
            if not concept.blocked
            and not any(
                blocked.fullmatch(name.casefold()) for name in (concept.label, concept.variants[0])
            )
        )

    def key(self, phrase: str) -> str:
        return self._keys.get(phrase) or phrase_key(phrase, self.language)

    def topic(self, concept: Concept) -> Topic:
        return Topic(self.key(concept.variants[0]), concept.label, concept.uri)

    def find(self, name: str) -> Concept | None:
        """The concept that has this label, URI, key or variant."""
        return self.by_label.get(name) or self.by_key.get(name) or self.by_key.get(self.key(name))

    @cached_property
    def by_label(self) -> dict[str, Concept]:
        return {
            name: concept
            for concept in self.active
            for name in (concept.uri, concept.label)
            if name
        }

    @cached_property
    def by_key(self) -> dict[str, Concept]:
        """A concept's own key outranks a label, and a label outranks another's variant."""
        found = {self.key(name): each for each in self.active for name in each.variants[1:]}
        found |= {self.key(each.label): each for each in self.active}
        return found | {self.key(each.variants[0]): each for each in self.active}

    @cached_property
    def has_hierarchy(self) -> bool:
        return any(concept.broader for concept in self.concepts)

    def with_ancestors(self, labels: Iterable[str]) -> list[str]:
        found = list(labels)
        for label in found:  # The list grows as it is read.
            concept = self.by_label.get(label)
            found += [each for each in concept.broader if each not in found] if concept else []
        return found

    def assign(self, texts: Texts, language: Language) -> Iterator[list[Topic]]:
        """Yield each document's topics, best first."""
        from indexer.vocabulary.assignment import Assigner

        if language.code not in self._assigners:
            self._assigners[language.code] = Assigner(self, language)
        return self._assigners[language.code](texts)

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "language": self.language,
            "is_closed": self.is_closed,
            "concepts": self.concepts,
            "revision": REVISION,
            "keys": [self.key(name) for name in _names(self.concepts)],
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Vocabulary:
        if stored["format"] > FORMAT:
            raise IndexerError("A later release has stored this vocabulary: upgrade this node.")
        rows = ([tuple(v) if isinstance(v, list) else v for v in row] for row in stored["concepts"])
        concepts = tuple(map(Concept._make, rows))
        is_current = stored.get("revision") == REVISION
        keys = dict(zip(_names(concepts), stored["keys"], strict=True)) if is_current else {}
        return cls(concepts, stored["language"], stored["is_closed"], _keys=keys)


def _names(concepts: Iterable[Concept]) -> Iterable[str]:
    return dict.fromkeys(name for each in concepts for name in (each.label, *each.variants))


def _glob(parts: list[str]) -> str:
    """A regular expression for the parts with anything between them. It never backtracks."""
    first, *middle, last = map(re.escape, parts)
    return first + "".join(f"(?>.*?{part})" for part in middle) + f".*{last}"
