"""What a method is given, and what it returns."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from indexer.core.arrays import Floats
from indexer.core.options import Options
from indexer.extraction.candidates import Candidates
from indexer.models.encoders import Encoder
from indexer.text.languages import Language
from indexer.text.tagged import Text

Signals = dict[str, NDArray[Any]]
"""Named arrays with a number for each candidate."""


@dataclass(frozen=True, slots=True)
class Subject:
    """One document with at least one candidate."""

    text: Text
    candidates: Candidates
    encoded: Iterator[Floats]
    """The chosen encoder's vectors for the passages that the method reads."""
    static: Encoder | None
    language: Language
    options: Options


@dataclass(frozen=True, slots=True)
class Ranking:
    candidates: Candidates
    scores: Floats
    graph: Floats | None = None
    """The weight of the edge from each candidate to each other."""
    signals: Signals = field(default_factory=dict)
    """What the scores were made from, by name, for `indexer explain`."""
