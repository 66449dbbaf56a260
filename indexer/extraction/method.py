"""The record by which a ranking method describes itself, and what it is given and returns."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from indexer.core.arrays import Floats
from indexer.core.options import MethodName, Options
from indexer.extraction.candidates import Candidates
from indexer.extraction.phrase_lists import PhraseLists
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

    def best_first(self) -> list[int]:
        order: list[int] = np.argsort(-self.scores, kind="stable").tolist()
        return order


class Encoding(NamedTuple):
    """How a method passes a text through the chosen encoder."""

    passages: Callable[[Text, Encoder], list[list[str]]]
    centred: bool
    """Whether to subtract the direction that all of a contextual encoder's vectors share."""


@dataclass(frozen=True, kw_only=True)
class Method:
    """All that the stages need to know about a method. Each method's module has one as `METHOD`."""

    candidates: Callable[[Text, Language, PhraseLists, int], Candidates]
    """Finds candidates, by tags or by a parse. The last argument is how many phrases are wanted."""
    rank: Callable[[Subject], Ranking]
    choose: Callable[[Text, Ranking], Iterable[int]] = lambda _, ranking: ranking.best_first()
    """Yields the numbers of the candidates to return, best first."""
    encoding: Callable[[Options], Encoding | None] = lambda _: None
    """What the method needs from the chosen encoder under these options, if anything."""
    needs_static_vectors: bool = False
    """Whether it looks up static word vectors too, whichever encoder is chosen."""


def load_method(name: MethodName) -> Method:
    """Import the module of that name, from this package or from `papers`."""
    module = name.replace("-", "_")
    paths = (f"{__package__}.{module}", f"{__package__}.papers.{module}")
    method: Method = import_module(next(filter(find_spec, paths))).METHOD
    return method
