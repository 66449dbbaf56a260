"""The user's lists of blocked phrases and synonyms."""

import csv
import re
from pathlib import Path

from indexer.core.errors import IndexerError

HEADERS = {"phrase", "phrases", "blocked", "synonym", "synonyms", "term", "terms"}


def read_groups(path: Path) -> list[list[str]]:
    """The phrases on each line, split at commas, semicolons or tabs.

    As in a search server's synonym file, "#" starts a comment line, and "a, b => c" puts c first.
    """
    groups = list(filter(None, (preferred + variants for variants, preferred in _lines(path))))
    return groups[1:] if groups and HEADERS.issuperset(map(str.lower, groups[0])) else groups


def read_labels(path: Path) -> list[str]:
    """The phrase after each "=>", which is what people should see."""
    return [preferred[0] for _, preferred in _lines(path) if preferred]


def _lines(path: Path) -> list[tuple[list[str], list[str]]]:
    """Each line's phrases before and after "=>"."""
    try:
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise IndexerError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise IndexerError(f"{path} is not UTF-8: save it as UTF-8.")
    lines = (
        line.partition("=>") for line in text.splitlines() if not line.lstrip().startswith("#")
    )
    return [(_cells(before), _cells(after)) for before, _, after in lines]


def _cells(text: str) -> list[str]:
    cells = next(csv.reader([re.sub("[;\t]", ",", text)], skipinitialspace=True), [])
    return [cell.strip() for cell in cells if cell.strip()]
