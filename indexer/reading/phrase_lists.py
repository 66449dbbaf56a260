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
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except OSError as error:
        raise IndexerError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise IndexerError(f"{path} is not UTF-8: save it as UTF-8.") from error
    groups = []
    for line in lines:
        if "\0" in line:
            raise IndexerError(f"{path} is not UTF-8: save it as UTF-8.")
        if not line.lstrip().startswith("#"):
            variants, _, preferred = re.sub("[;\t]", ",", line).partition("=>")
            cells = next(csv.reader([f"{preferred},{variants}"], skipinitialspace=True))
            groups.append([cell.strip() for cell in cells if cell.strip()])
    groups = list(filter(None, groups))
    return groups[1:] if groups and HEADERS.issuperset(map(str.lower, groups[0])) else groups
