"""CSV and TSV, as spreadsheets save them."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from indexer.reading import names
from indexer.reading.records import MAX_RECORD, Parsed, Unreadable, too_long
from indexer.reading.text_file import TextFile

SEPARATORS = ",;\t|"
COLUMN_NAME = re.compile(r'(?=.*[^\W\d_])[^;\t|"]{1,64}', re.DOTALL)
MAX_NAME_WORDS = 6

csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))


class Header(NamedTuple):
    known: int
    """How many columns have a usual name."""
    width: int
    separator: str
    last_line: int
    cells: list[str]


def read_table(
    text_file: TextFile, *, usual: Collection[str] = names.KNOWN, may_be_short: bool = False
) -> Iterator[Parsed]:
    """`usual` names help to find the header. `may_be_short` lets a row leave out its last cells."""
    if not text_file.head.strip():
        return
    if not (header := find_header(text_file.head, usual=usual)):
        raise Unreadable("No header row was found: add one that names the columns, as in id,text.")
    text_file.check("".join(header.cells))
    columns = _column_names(header.cells)
    lines = enumerate(text_file.lines(), 1)
    for _ in range(header.last_line):
        next(lines)
    for number, cells in _rows(text_file, lines, header.separator):
        if isinstance(cells, Unreadable):
            yield number, cells
        elif _filled(cells) and [cell.removeprefix("\ufeff") for cell in cells] != header.cells:
            cells += [""] * (len(columns) - len(cells)) * may_be_short
            yield number, _fields(columns, cells, header.separator)


def find_header(head: str, *, usual: Collection[str] = names.KNOWN) -> Header | None:
    """Find the header row and the separator that best fit the first lines of a table."""
    found = [header for separator in SEPARATORS for header in _candidates(head, separator, usual)]
    return max(found, key=lambda h: (h.known, h.width > 1, -h.last_line, h.width), default=None)


def _candidates(head: str, separator: str, usual: Collection[str]) -> Iterator[Header]:
    reader = csv.reader(io.StringIO(head), delimiter=separator, skipinitialspace=True)
    rows = []
    with suppress(csv.Error):
        for cells in reader:
            if _filled(cells):
                rows.append((reader.line_num, cells))
    usual_width = max(Counter(len(cells) for _, cells in rows).most_common(1), default=(0,))[0]
    widest_above = 0
    for line, cells in rows:
        filled = _filled(cells)
        known = sum(names.plain(cell) in usual for cell in filled)
        # Titles and notes above a header fill fewer cells than it does; rows of data do not.
        leads = len(filled) > widest_above
        named = leads and len(cells) == usual_width and _are_names(filled)
        if named or known > 1 or (known and (leads or widest_above == 1 == usual_width)):
            yield Header(known, len(filled), separator, line, cells)
            if known > 1:
                return
        widest_above = max(widest_above, len(filled))


def _filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]


def _are_names(cells: list[str]) -> bool:
    if len(cells) == 1 and "," in cells[0]:
        return False
    return all(COLUMN_NAME.fullmatch(c) and len(c.split()) <= MAX_NAME_WORDS for c in cells)


def _column_names(cells: list[str]) -> list[str]:
    columns = [names.plain(c) if names.plain(c) in names.KNOWN else c.strip() for c in cells]
    while not columns[-1]:
        columns.pop()
    name, count = Counter(filter(None, columns)).most_common(1)[0]
    if count > 1:
        raise Unreadable(f"The header names the column {name!r} twice: rename one.")
    return columns


def _fields(columns: list[str], cells: list[str], separator: str) -> dict[str, str] | Unreadable:
    if len(cells) < len(columns) or _filled(cells[len(columns) :]):
        return Unreadable(
            f"The header has {len(columns)} columns and this row {len(cells)}. Give each a "
            f"cell, and put quotes around text that holds {separator!r} or a line break."
        )
    return {
        name or f"column_{number}": cell
        for number, (name, cell) in enumerate(zip(columns, cells, strict=False), 1)
        if name or cell.strip()
    }


def _rows(
    text_file: TextFile, lines: Iterator[tuple[int, str]], separator: str
) -> Iterator[tuple[int, list[str] | Unreadable]]:
    """Yield each row with its line number. A stray quote spoils only the line that it is on."""
    again: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []

    def feed() -> Iterator[str]:
        size = 0
        while numbered := again.popleft() if again else next(lines, None):
            taken.append(numbered)
            if (size := size + len(numbered[1])) > MAX_RECORD:
                raise too_long()
            yield numbered[1]

    while True:
        taken.clear()
        row: list[str] | Unreadable
        try:
            row = next(csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True))
        except StopIteration:
            return
        except (csv.Error, Unreadable) as error:
            again.extendleft(reversed(taken[1:]))
            del taken[1:]
            row = _despite_quotes(taken[0][1], separator, error)
        try:
            text_file.check("".join(line for _, line in taken))
        except Unreadable as error:
            row = error
        yield taken[0][0], row


def _despite_quotes(line: str, separator: str, error: Exception) -> list[str] | Unreadable:
    if separator == "\t":
        # Most programs that write tabs never quote, so the mark is part of the text.
        return line.removesuffix("\n").split(separator)
    return Unreadable(
        f"A quoted cell does not end properly ({error}). "
        'Close its quote, and write a quote inside it as "".'
    )
