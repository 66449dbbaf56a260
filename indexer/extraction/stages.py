"""The stages of extraction for a batch: clean, find each language, and run its pipeline."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from importlib.util import find_spec
from typing import cast

from threadpoolctl import ThreadpoolController

from indexer.core.documents import Document, Extraction
from indexer.core.errors import NotFetched
from indexer.core.options import LanguageCode, Options
from indexer.extraction.method import Batch
from indexer.extraction.pipeline import Pipeline, TopicSource
from indexer.models.devices import Placement
from indexer.text.cleaning import clean
from indexer.text.detection import detect
from indexer.text.languages import LANGUAGES

log = logging.getLogger(__name__)

SECONDS_BETWEEN_FETCHES = 300

Work = Callable[[Pipeline, list[Document]], list[Extraction]]


class Stages:
    def __init__(self, options: Options, placement: Placement) -> None:
        self.options, self.placement = options, placement
        self.thread_pools = ThreadpoolController().select(user_api="blas")
        self._pipelines: dict[str, Pipeline] = {}
        self._not_fetched: dict[str, tuple[float, str]] = {}
        """By language: when to try again, and what went wrong."""
        self.main = self.pipeline(options.main_language)

    def pipeline(self, code: str) -> Pipeline:
        if code not in self._pipelines:
            self._pipelines[code] = Pipeline(self.options, cast(LanguageCode, code), self.placement)
        return self._pipelines[code]

    def extract(
        self, documents: Sequence[Document], vocabulary: TopicSource | None = None
    ) -> list[Extraction]:
        return self._run(documents, lambda pipeline, prose: pipeline.extract(prose, vocabulary))

    def topics(self, documents: Sequence[Document], vocabulary: TopicSource) -> list[Extraction]:
        return self._run(documents, lambda pipeline, prose: pipeline.topics(prose, vocabulary))

    def analyse(self, documents: Sequence[Document]) -> Batch:
        """The candidates of documents that are all in the main language."""
        return self.main.analyse(list(map(clean, documents)))

    def _run(self, documents: Sequence[Document], work: Work) -> list[Extraction]:
        results: dict[int, Extraction] = {}
        # Each core runs its own process, so extra BLAS threads would only compete for it.
        with self.thread_pools.limit(limits=1):
            for code, prose in by_language(documents, self.options).items():
                found = self._in_language(code, list(prose.values()), work)
                results.update(zip(prose, found, strict=True))
        return [results[number] for number in range(len(documents))]

    def _in_language(self, code: str, prose: list[Document], work: Work) -> list[Extraction]:
        """Only the main language's faults are raised, so that a stray document stops no others."""
        if code == self.options.main_language:
            return work(self.main, prose)
        if reason := unsupported(code):
            return [Extraction([], [], code, skipped=reason) for _ in prose]
        retry_at, reason = self._not_fetched.get(code, (0, ""))
        if time.monotonic() >= retry_at:
            try:
                return work(self.pipeline(code), prose)
            except NotFetched as error:
                reason = f"this machine lacks the model for {LANGUAGES[code].name}. {error}"
                self._not_fetched[code] = time.monotonic() + SECONDS_BETWEEN_FETCHES, reason
        return [Extraction([], [], code, failed=reason) for _ in prose]


def by_language(documents: Iterable[Document], options: Options) -> dict[str, dict[int, Document]]:
    """The cleaned documents of each language, by their numbers."""
    groups: dict[str, dict[int, Document]] = defaultdict(dict)
    is_auto, main = options.language == "auto", options.main_language
    for number, prose in enumerate(map(clean, documents)):
        groups[detect(prose, main) if is_auto else main][number] = prose
    return groups


def unsupported(code: str) -> str | None:
    """Why texts in a language are skipped, if they are."""
    if not (language := LANGUAGES.get(code)):
        return f"its language ({code}) is not supported"
    if language.extra and not find_spec(language.extra[1]):
        return f"{language.name} needs the extra {language.extra[0]!r}"
    return None
