"""A test collection in BEIR's layout: a corpus, queries and relevance judgments."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from indexer.core.errors import IndexerError
from indexer.reading import BadRecord, Record, read

Judgments = dict[str, dict[str, int]]
"""Grades by query and then by document. Above zero is relevant."""


@dataclass(frozen=True)
class Dataset:
    corpus: Path
    queries: dict[str, str]
    """The queries that have a relevant document. No metric is defined for the others."""
    judgments: Judgments

    @classmethod
    def load(cls, folder: Path) -> Dataset:
        corpus = _first(folder, "corpus.jsonl", "corpus.jsonl.gz")
        asked = _first(folder, "queries.jsonl", "queries.jsonl.gz")
        judged = _first(folder, "qrels.tsv", "qrels/test.tsv")
        judgments = {id: each for id, each in _judgments(judged).items() if max(each.values()) > 0}
        if not judgments:
            raise IndexerError(f"{judged} has no relevant document: give some a score above 0.")
        texts = {each.id: _text(each, "text") for each in read([asked], id_field="_id")}
        if unknown := [id for id in judgments if not texts.get(id, "").strip()]:
            raise IndexerError(f"{judged} judges query {unknown[0]!r}: add its text to {asked}.")
        return cls(corpus, {id: texts[id] for id in judgments}, judgments)

    def records(self) -> Iterator[Record]:
        """Yield ids, titles and texts only, as metadata may hold the authors' keywords."""
        for record in read([self.corpus], id_field="_id"):
            fields = {name: _text(record, name) for name in ("title", "text")}
            yield record._replace(fields={"id": record.id, **fields})


def _first(folder: Path, *names: str) -> Path:
    for name in names:
        if (folder / name).is_file():
            return folder / name
    raise IndexerError(f"{folder} has no {' or '.join(names)}: name a folder in BEIR's layout.")


def _text(record: Record, name: str) -> str:
    if not isinstance(value := record.fields.get(name) or "", str):
        raise record.bad(f"{name!r} must be a string.")
    return value


def _judgments(path: Path) -> Judgments:
    judgments: Judgments = {}
    lines = path.read_text("utf-8-sig", errors="replace").splitlines()
    for number, line in enumerate(lines, 1):
        try:
            query, document, grade = map(str.strip, line.split("\t"))
            judgments.setdefault(query, {}).update({document: int(grade)})
        except ValueError:
            if line.strip() and number > 1:  # The first line may be a header.
                reason = "Expected a query's id, a document's id and a whole number, between tabs."
                raise BadRecord(str(path), number, reason) from None
    return {query: grades for query, grades in judgments.items() if grades}
