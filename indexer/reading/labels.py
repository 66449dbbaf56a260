"""Documents with labelled keyphrases, for evaluation and training."""

import ast
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from indexer.core.documents import Document
from indexer.core.errors import IndexerError
from indexer.reading import Record, documents, names, read


class Labelled(NamedTuple):
    document: Document
    keyphrases: list[str]


def read_labelled(path: str | Path, *, keep_unlabelled: bool = False) -> list[Labelled]:
    labelled = [Labelled(document, labels(record)) for record, document in documents(read([path]))]
    if not any(each.keyphrases for each in labelled):
        raise IndexerError(f'{path} has no labels: give each document a "keyphrases" list.')
    return [each for each in labelled if each.keyphrases or keep_unlabelled]


def labels(record: Record) -> list[str]:
    found = (
        names.lookup(record.fields, "keyphrases") or names.lookup(record.fields, "keywords") or []
    )
    if isinstance(found, str):
        found = _listed(found)
    if not isinstance(found, list) or not all(isinstance(phrase, str) for phrase in found):
        raise record.bad("The keyphrases must be a list of strings, or one string split by ';'.")
    return [phrase for phrase in found if phrase.strip()]


def _listed(cell: str) -> object:
    """A table's cell holds phrases between separators, or a list as pandas or JSON writes one."""
    if cell.lstrip().startswith("["):
        with suppress(SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
            return ast.literal_eval(cell.strip())
    return re.split("[;|\n]" if re.search("[;|\n]", cell) else ",", cell)
