"""The input and output types of extraction."""

from typing import NamedTuple

MAX_CHARACTERS = 5_000_000
"""The longest document, title included, that extraction accepts."""


class Document(NamedTuple):
    text: str
    title: str = ""


class Keyphrase(NamedTuple):
    phrase: str
    """A readable label, taken from the text."""
    key: str
    """The same across a corpus for case, plural, hyphen and regional variants."""
    score: float
    """In (0, 1], relative to the document's best phrase."""


class Topic(NamedTuple):
    key: str
    """It stays the same when the topic is renamed."""
    label: str
    uri: str = ""
    """The concept's address, if it comes from SKOS or Annif."""


class Extraction(NamedTuple):
    """All that is found in one document."""

    keyphrases: list[Keyphrase]
    topics: list[Topic]
    """Best first. Empty without a vocabulary."""
    language: str | None = None
    """Its ISO 639 code."""
    skipped: str | None = None
    """Why the document was not read, if its language is not supported."""
    failed: str | None = None
    """Why it could not be read just now, if the model for its language could not be fetched."""
    vector: bytes | None = None
    """The contextual encoder's vector for the document, as signed bytes."""
