"""The records that the readers yield, and the errors that they report."""

import sys
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from indexer.core.errors import IndexerError
from indexer.core.printing import escaped

Format = Literal[
    "jsonl", "json", "csv", "tsv", "text", "markdown", "html", "rst", "pdf", "docx", "email", "mbox"
]

MAX_RECORD = 32_000_000
"""The most characters in one record. Even at three bytes each, a server accepts that much."""


class Record(NamedTuple):
    id: str
    """The record's own id, or else where it was found."""
    fields: dict[str, Any]
    """As in the file. Fractions are `Decimal`, so that no digit is lost."""
    file: str
    line: int
    """Where the record starts, or 0 if it is the whole file."""
    identity: str | None = None
    """An id that is stable across runs: the record's own, or a digest of its file's full path."""

    def bad(self, reason: str) -> BadRecord:
        return BadRecord(self.file, self.line, reason)


class BadRecord(IndexerError):
    def __init__(self, file: str, line: int, reason: str) -> None:
        super().__init__(f"{place(file, line)}: {reason}")


class Unreadable(Exception):
    """An error in a file. Yielding it skips one record, and raising it skips the rest."""


Parsed = tuple[int, dict[str, Any] | Unreadable]
"""A reader's result for the record that starts on that line."""

OnError = Callable[[BadRecord], None]


def refuse(error: BadRecord) -> None:
    raise error


class Problems:
    """An `on_error` for commands: report each bad record now, and fail once the rest are done."""

    def __init__(self) -> None:
        self.count = 0

    def __call__(self, error: BadRecord) -> None:
        self.count += 1
        print(escaped(str(error)), file=sys.stderr)

    def raise_if_any(self) -> None:
        if self.count:
            errors = "1 fault" if self.count == 1 else f"{self.count:,} faults"
            raise IndexerError(f"{errors} in the input, listed above. The rest was processed.")


def place(file: str, line: int) -> str:
    return f"{file}:{line}" if line else file


def too_long(limit: int = MAX_RECORD) -> Unreadable:
    return Unreadable(f"The record has over {limit:,} characters: split it.")
