"""Reading a vocabulary from a file, in any of the formats."""

import csv
import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from indexer.core.errors import IndexerError
from indexer.reading import tables
from indexer.reading.phrase_lists import HEADERS
from indexer.reading.records import BadRecord, Unreadable
from indexer.reading.text_file import READ_ERRORS, TextFile, cause_of, opened
from indexer.vocabulary import skos, spreadsheet
from indexer.vocabulary.concepts import LONGEST_LABEL, Concept, Vocabulary

log = logging.getLogger(__name__)

MOST_CHARACTERS = 500_000_000
XML = re.compile(r"\s*<(\?xml|!|rdf:RDF)")
TURTLE = re.compile(
    r"^\s*(@prefix|@base|PREFIX|BASE)\s.*<|^<[^<>\s]+>\s+(<[^<>\s]+>|a)\s+\S", re.MULTILINE
)
JSON = re.compile(r'\s*(\{|\[)\s*["{]')
URI = re.compile(r"<?([a-z][\w+.-]*:[^\s<>]+)>?")
COMMENT = re.compile(r"\s*#|sep=.$")
SEPARATORS = "\t;,"
TITLE_LINES = 4
"""The most lines above a list's header, with the empty ones."""
COLUMN_NAMES = {*HEADERS, "label", "labels", "topic", "topics"}


def read_vocabulary(path: str | Path, language: str = "en") -> Vocabulary:
    """Our own CSV gives an open vocabulary. A list, Annif's TSV or SKOS gives a closed one."""
    try:
        with opened(str(path), "UTF-8") as file:
            header = tables.find_header(file.head, usual=spreadsheet.COLUMNS)
            if header and spreadsheet.is_ours(header.cells):
                return _read_ours(file, str(path), language)
            concepts = _merged(_read_closed(file, language))
    except READ_ERRORS as error:
        raise IndexerError(f"Cannot read the vocabulary {path}: {cause_of(error)}.") from error
    except Unreadable as error:
        raise BadRecord(str(path), 0, _without_flags(error)) from None
    if not concepts:
        raise IndexerError(f"{path} holds no terms.")
    is_multilingual = any(each.languages for each in concepts)
    return Vocabulary(concepts, language, is_closed=True, path=str(path) * is_multilingual)


def in_language(vocabulary: Vocabulary, language: str) -> Vocabulary:
    """A vocabulary as it would have been read for an index with this main language."""
    if language == vocabulary.language:
        return vocabulary
    if vocabulary.path:
        return read_vocabulary(vocabulary.path, language)
    return Vocabulary(vocabulary.concepts, language, vocabulary.is_closed, vocabulary.edition)


def _read_ours(file: TextFile, path: str, language: str) -> Vocabulary:
    concepts: list[Concept] = []
    edition = ""
    for line, row in tables.read_table(file, usual=spreadsheet.COLUMNS, may_be_short=True):
        try:
            if isinstance(row, Unreadable):
                raise row
            concept = spreadsheet.concept_of(row)
        except Unreadable as error:
            raise BadRecord(path, line, _without_flags(error)) from None
        if concept and edition and spreadsheet.is_total(row):
            log.warning(
                "%s:%d: Taking %r for a total. For a topic, clear its count.",
                path,
                line,
                concept.label[:80],
            )
        elif concept:
            concepts.append(concept)
            edition = edition or spreadsheet.edition_of(row)
    return Vocabulary(_merged(concepts), language, edition=edition)


def _read_closed(file: TextFile, language: str) -> Iterator[Concept]:
    if XML.match(file.head) or TURTLE.search(file.head):
        text = file.whole(MOST_CHARACTERS)
        yield from skos.concepts(text, language, is_xml=bool(XML.match(text)))
        return
    if JSON.match(file.head):
        raise Unreadable(
            "JSON is not read: save SKOS as Turtle, or a list with a term on each line."
        )
    yield from _read_list(file)


def _read_list(file: TextFile) -> Iterator[Concept]:
    """A term on each line, or in one column of a table such as Annif's."""
    lines = [file.check(line).strip("\n ") for line in file.lines() if not COMMENT.match(line)]
    start, separator, column = _layout(lines)
    for line in lines[start:]:
        cells = _cells(line, separator) if separator else []
        uri = next((found[1] for found in map(URI.fullmatch, cells) if found), "")
        bare = "" if uri else _lone_term(line)
        if label := cells[column] if column < len(cells) else bare:
            yield Concept(label, (label,), uri=uri)


def _layout(lines: list[str]) -> tuple[int, str, int]:
    """The first line with a term, the separator if there are columns, and the terms' column.

    A header or a row with a URI shows them. What stands above that is a title.
    """
    for number, line in enumerate(lines[: TITLE_LINES + 1]):
        # Right under another line, a word such as "topics" is a term like any other.
        follows_gap = not number or not _lone_term(lines[number - 1])
        if follows_gap and _lone_term(line).casefold() in COLUMN_NAMES:
            return number + 1, "", 0
        for separator in SEPARATORS:
            cells = _cells(line, separator)
            texts = [at for at, cell in enumerate(cells) if cell and not URI.fullmatch(cell)]
            if texts and any(map(URI.fullmatch, cells)):
                return number, separator, texts[0]
            named = [at for at in texts if cells[at].casefold() in COLUMN_NAMES]
            if follows_gap and named and len(texts) > 1:
                return number + 1, separator, named[0]
    return 0, "", 0


def _lone_term(line: str) -> str:
    """A spreadsheet quotes a term that holds a comma, and adds separators for empty columns."""
    term = line.strip(SEPARATORS)
    return _cells(term, ",")[0] if term.startswith('"') else " ".join(term.split())


def _cells(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:  # The quotes are part of the text.
        cells = line.split(separator)
    return [" ".join(cell.split()) for cell in cells]


def _merged(concepts: Iterable[Concept]) -> tuple[Concept, ...]:
    """Concepts that have the same label are one topic."""
    by_label: dict[tuple[str, bool], Concept] = {}
    for each in concepts:
        if len(each.label) > LONGEST_LABEL:
            raise Unreadable(f"The label {each.label[:40]!r}… has over {LONGEST_LABEL} characters.")
        name = each.label if each.uri else each.label.casefold(), each.blocked
        if (first := by_label.setdefault(name, each)) is not each:
            by_label[name] = first._replace(
                variants=first.variants + each.variants
                if first.languages
                else tuple(dict.fromkeys(first.variants + each.variants)),
                languages=first.languages + each.languages,
                broader=tuple(dict.fromkeys(first.broader + each.broader)),
                worth=max(first.worth, each.worth),
                documents=first.documents + each.documents,
            )
    return tuple(by_label.values())


def _without_flags(error: Unreadable) -> str:
    """A vocabulary is always UTF-8, so advice on --encoding does not apply."""
    return re.sub(
        r"(, or name its encoding| If it is UTF-16).*", ". In Excel, choose CSV UTF-8.", str(error)
    ).replace("..", ".")
