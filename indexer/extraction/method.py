"""The record by which a ranking method describes itself, and what it is given and returns."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from numpy.typing import NDArray

from indexer.core.arrays import Floats, Ints, best_first, ranks
from indexer.core.options import MethodName, Options
from indexer.extraction.candidates import Candidates
from indexer.extraction.phrase_lists import PhraseLists
from indexer.models.encoders import Encoder
from indexer.text.languages import Language
from indexer.text.lexicon import WordVectors
from indexer.text.tagged import Texts

Signals = dict[str, NDArray[Any]]
"""Named arrays with a number for each candidate."""
Edge = tuple[int, int, float]


@dataclass(frozen=True, slots=True)
class Batch:
    """What a method ranks."""

    texts: Texts
    candidates: Candidates
    static: WordVectors | None
    encoder: Encoder | None
    """Like `static`, it is there if the method's record asks for it."""
    language: Language
    options: Options


@dataclass(frozen=True, slots=True)
class Ranking:
    candidates: Candidates
    scores: Floats
    signals: Callable[[], Signals] = dict
    """Gives what the scores were made from. Like `edges`, it is for `indexer explain`."""
    edges: Callable[[], Iterable[Edge]] = list
    """Lists the graph's edges, as two candidates' numbers and a weight."""
    vectors: Floats | None = None
    """For each document, the contextual encoder's vector, if the method has computed it."""

    def best_first(self) -> Ints:
        """The candidates' numbers, document after document."""
        return best_first(self.candidates.documents, self.scores)


def best_of_each(texts: Texts, ranking: Ranking, top: int) -> Ints:
    return ranking.best_first()[ranks(ranking.candidates.documents) < top]


@dataclass(frozen=True, kw_only=True)
class Method:
    """All that the stages need to know about a method. Each method's module has one as `METHOD`."""

    candidates: Callable[[Texts, Language, PhraseLists, int], Candidates]
    """Finds candidates, by tags or by a parse. The last argument is how many phrases are wanted."""
    rank: Callable[[Batch], Ranking]
    choose: Callable[[Texts, Ranking, int], Ints] = best_of_each
    """Gives the numbers of the candidates to return, document after document and best first."""
    needs_vectors: Callable[[Options], bool] = lambda _: False
    """Whether it uses the chosen encoder's vectors, static or contextual, under these options."""
    needs_static_vectors: bool = False
    """Whether it uses static vectors too, whichever encoder is chosen."""


def load_method(name: MethodName) -> Method:
    """Import the module of that name, from this package or from `papers`."""
    module = name.replace("-", "_")
    paths = (f"{__package__}.{module}", f"{__package__}.papers.{module}")
    method: Method = import_module(next(filter(find_spec, paths))).METHOD
    return method
