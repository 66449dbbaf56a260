"""The options that decide which phrases a text gets."""

from dataclasses import dataclass
from typing import Literal, get_args

from indexer.core.errors import IndexerError

MethodName = Literal[
    "default", "midpoint", "multipartite", "sifrank", "sifrank-plus", "key2vec", "textrank"
]
EncoderName = Literal["static", "contextual", "elmo"]
EdgePoint = Literal["midpoint", "nearer", "bisector"]
LanguageCode = Literal["en", "de", "es", "fr", "it", "ja", "nl", "pt", "zh"]
LanguageChoice = Literal["auto", LanguageCode]
Device = Literal["auto", "cpu", "cuda"]

MAX_TOP = 1000
REVISION = 3
"""Raise this when the same text and options get other phrases, so that indices re-extract."""


@dataclass(frozen=True, kw_only=True)
class Options:
    """Extraction options. All are JSON values, so that an index can store them for its workers."""

    top: int = 10
    method: MethodName = "default"
    encoder: EncoderName = "static"
    language: LanguageChoice = "auto"
    fallback_language: LanguageCode = "en"
    """Under "auto", the language of a short or doubtful text. An index sets its main language."""
    model: str | None = None
    """The encoder's Hugging Face name or folder. None means the language's default model."""
    edge_point: EdgePoint = "midpoint"
    phrase_vectors: str | None = None
    """A file from `indexer train-phrases`, for `key2vec`."""
    blocked: tuple[str, ...] = ()
    synonyms: tuple[tuple[str, ...], ...] = ()
    """Groups of phrases that share the key of the group's first."""
    labels: tuple[str, ...] = ()
    """Phrases that are shown as they are given here, however a text writes them or a synonym."""

    def __post_init__(self) -> None:
        require_choice("method", self.method, MethodName)
        require_choice("encoder", self.encoder, EncoderName)
        require_choice("language", self.language, LanguageChoice)
        require_choice("fallback language", self.fallback_language, LanguageCode)
        require_choice("edge point", self.edge_point, EdgePoint)
        if not 1 <= self.top <= MAX_TOP:
            raise IndexerError(f"top is {self.top}: choose a number from 1 to {MAX_TOP}.")
        if self.encoder == "elmo" and not self.model:
            raise IndexerError("ELMo needs a model: the folder of options.json and weights.hdf5.")
        if any(isinstance(group, str) for group in (self.blocked, self.labels, *self.synonyms)):
            raise IndexerError(
                "blocked and labels are each a list of phrases, and synonyms a list of such lists."
            )
        # Lists from JSON or from a caller become tuples, which keeps options hashable.
        object.__setattr__(self, "blocked", tuple(self.blocked))
        object.__setattr__(self, "labels", tuple(self.labels))
        object.__setattr__(self, "synonyms", tuple(map(tuple, self.synonyms)))

    @property
    def main_language(self) -> LanguageCode:
        """The language that the collection's analyzer, queries and topics' keys go by."""
        return self.fallback_language if self.language == "auto" else self.language


def require_choice(name: str, value: str, literal: object) -> None:
    if value not in (choices := get_args(literal)):
        raise IndexerError(f"Unsupported {name} {value!r}: choose from {', '.join(choices)}.")
