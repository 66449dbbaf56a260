"""Our own vocabulary file: a CSV that people edit in a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Mapping
from typing import IO

from indexer.reading import names
from indexer.reading.records import Unreadable
from indexer.vocabulary.concepts import SURE, Concept, Vocabulary

COLUMNS = ("label", "variants", "documents", "blocked", "worth", "edition")
BETWEEN_VARIANTS = re.compile(r"[|;\n]|,\s")
NOT_BLOCKED = {
    *("", "-", "0", "n", "no", "nee", "nein", "non", "não", "いいえ", "否"),
    *("false", "falsch", "falso", "faux", "onwaar"),
}
"""Any other mark blocks a topic. A spreadsheet writes "false" in its user's language."""
MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# A spreadsheet would take these for a formula, a number, a date or a truth value.
AT_RISK = re.compile(
    r"'*(?:[-=+@\t\r]|[\d.,/: -]+(?:e\d+|[ap]m|%)?$|(?:true|false)$"
    rf"|\d+[ -]?{MONTH}$|{MONTH}[ -]?\d+$)",
    re.IGNORECASE,
)


def write(vocabulary: Vocabulary, file: IO[str]) -> None:
    """`file` should be opened with the encoding utf-8-sig, by which Excel knows it for UTF-8."""
    writer = csv.writer(file)
    writer.writerow(COLUMNS)
    for each in sorted(vocabulary.concepts, key=lambda concept: (-concept.documents, concept)):
        unbroken = (BETWEEN_VARIANTS.sub(" ", variant) for variant in each.variants)
        label, variants = _guarded(each.label), _guarded(" | ".join(unbroken))
        writer.writerow(
            [label, variants, each.documents, "yes" * each.blocked, each.worth, vocabulary.id]
        )


def is_ours(columns: Iterable[str]) -> bool:
    """Raises if it is ours but has lost a column, as it would else be read as a list of terms."""
    known = set(map(names.plain, columns)).intersection(COLUMNS)
    if len(known) > 1 and (lost := sorted({"label", "variants"} - known)):
        raise Unreadable(f"The column {lost[0]!r} is missing.")
    return len(known) > 1


def edition_of(row: Mapping[str, str]) -> str:
    return _cells(row).get("edition", "")


def is_total(row: Mapping[str, str]) -> bool:
    """Whether a row that someone has added to an export sums the others up, in any language.

    It has no variants and no edition, but a figure in a column that only an export fills.
    """
    cells = _cells(row)
    count, edition = cells.get("documents", ""), cells.get("edition", "")
    return not cells["variants"] and bool(_number(edition or count))


def concept_of(row: Mapping[str, str]) -> Concept | None:
    cells = _cells(row)
    label = " ".join(_unguarded(cells["label"]).split())
    listed = (
        " ".join(each.split()) for each in BETWEEN_VARIANTS.split(_unguarded(cells["variants"]))
    )
    variants = tuple(filter(None, listed)) or (label,)
    if not variants[0]:
        return None
    is_blocked = cells.get("blocked", "").casefold() not in NOT_BLOCKED
    if (worth := _number(cell := cells.get("worth") or str(SURE))) is None:
        raise Unreadable(f"The worth is {cell[:40]!r}: write a whole number, or nothing.")
    documents = _number(cells.get("documents", "")) or 0
    return Concept(label or variants[0], variants, worth, documents, is_blocked)


def _cells(row: Mapping[str, str]) -> dict[str, str]:
    return {names.plain(column): cell.strip() for column, cell in row.items()}


def _number(cell: str) -> int | None:
    # A spreadsheet may add a separator of thousands, or decimals that are zero.
    digits = re.sub(r"[.,]0{1,2}$|[\s.,'](?=\d{3})", "", cell)
    return int(digits) if digits.isascii() and digits.isdigit() and len(digits) < 12 else None


def _guarded(cell: str) -> str:
    return f"'{cell}" if AT_RISK.match(cell) else cell


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and AT_RISK.match(cell[1:]) else cell
