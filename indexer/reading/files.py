"""Listing the files, detecting their formats and giving each record its id."""

import hashlib
import io
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import IO, Any

from indexer.core.errors import IndexerError
from indexer.core.printing import escaped
from indexer.reading import json_records, mail, names, pages, pdf, rst, tables, word
from indexer.reading.records import (
    BadRecord,
    Format,
    OnError,
    Parsed,
    Record,
    Unreadable,
    place,
    refuse,
)
from indexer.reading.text_file import READ_ERRORS, STDIN, TextFile, cause_of, decoded, opened_bytes

READERS: dict[Format, Callable[[TextFile], Iterator[Parsed]]] = {
    "jsonl": json_records.read_lines,
    "json": json_records.read_values,
    "csv": tables.read_table,
    "tsv": tables.read_table,
    "text": pages.read_text,
    "markdown": pages.read_markdown,
    "html": pages.read_html,
    "rst": rst.read_rst,
}
BYTE_READERS: dict[Format, Callable[[IO[bytes]], Iterator[Parsed]]] = {
    "pdf": pdf.read_pdf,
    "docx": word.read_word,
    "email": mail.read_message,
    "mbox": mail.read_mailbox,
}
SIGNATURES: dict[bytes, Format] = {b"%PDF-": "pdf", b"PK\x03\x04": "docx", word.OLE_MAGIC: "docx"}
SUFFIXES: dict[str, Format] = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".csv": "csv",
    ".tsv": "tsv",
    ".txt": "text",
    ".md": "markdown",
    ".markdown": "markdown",
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
    ".rst": "rst",
    ".pdf": "pdf",
    ".docx": "docx",
    ".eml": "email",
    ".mbox": "mbox",
}
KINDS_LISTED = 20
ONE_OBJECT_PER_LINE = re.compile(r"\s*\{.*\S *\n+\{(?<!,\n\{)|\s*\{.*\} *\n")
SPREAD_OUT = re.compile(r"\s*(\[|\{ *\n)")
JSON = re.compile(r'\s*(\[\s*)?\{\s*["}]|\s*\[\s*\]\s*\Z')
HTML = re.compile(r"\s*(<\?xml[^>]*>\s*)?<(!doctype html|html)", re.IGNORECASE)


def read(
    paths: Iterable[str | Path],
    *,
    format: Format | None = None,
    encoding: str = "UTF-8",
    id_field: str | None = None,
    on_error: OnError = refuse,
) -> Iterator[Record]:
    """The records of files, folders and standard input (`-`), lazily and in order.

    A missing path is refused at once. Each bad record goes to `on_error`, which by default raises.
    """
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)
    except LookupError:
        raise IndexerError(f"Unknown encoding {encoding!r}: try utf-16 or cp1252.") from None
    given = [str(path) for path in paths]
    for path in given:
        if path != STDIN and not os.path.exists(path):  # noqa: PTH110 (never raises)
            raise IndexerError(f"{escaped(path)} does not exist: check the path.")
    return (
        record
        for path in given
        for file in _files(path, on_error)
        for record in _records(file, format, encoding, id_field, on_error)
    )


def _files(path: str, on_error: OnError) -> Iterator[str]:
    if path == STDIN or not Path(path).is_dir():
        yield path
        return

    def unlisted(error: OSError) -> None:
        on_error(BadRecord(error.filename, 0, f"{error.strerror}."))

    found, passed = 0, Counter[str]()
    for folder, folders, files in os.walk(path, onerror=unlisted):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        # Word keeps a file such as ~$report.docx beside one that is open.
        for name in sorted(name for name in files if not name.startswith((".", "~$"))):
            if _named_format(name):
                found += 1
                yield str(Path(folder, name))
            else:
                passed[Path(name.lower().removesuffix(".gz")).suffix or "without an ending"] += 1
    if passed:
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in passed.most_common(KINDS_LISTED))
        kinds += ", …" * (len(passed) > KINDS_LISTED)
        note = f"{path}: files of other kinds left out: {passed.total():,} ({kinds})"
        print(escaped(note), file=sys.stderr)
    if not found:
        on_error(BadRecord(path, 0, f"No file in this folder ends in {', '.join(SUFFIXES)}."))


def _records(
    file: str, format: Format | None, encoding: str, id_field: str | None, on_error: OnError
) -> Iterator[Record]:
    # A file's name may hold bytes that are not UTF-8, which no id or message can carry.
    shown = "stdin" if file == STDIN else os.fsencode(file).decode(errors="backslashreplace")
    parsed = None
    for line, parsed in _parsed(file, format, encoding):
        try:
            if isinstance(parsed, Unreadable):
                raise parsed
            if line:
                if not (own := _own_id(parsed, id_field)):
                    _refuse_wrapper(parsed)
                record = Record(own or place(shown, line), parsed, shown, line, own)
            else:
                record = Record(shown, {"id": shown, **parsed}, shown, 0, _path_digest(file))
        except Unreadable as error:
            on_error(BadRecord(shown, line, str(error)))
        else:
            yield record
    if parsed is None:
        print(f"{escaped(shown)} holds no records.", file=sys.stderr)


def _parsed(file: str, format: Format | None, encoding: str) -> Iterator[Parsed]:
    line = 0
    try:
        with opened_bytes(file) as stream:
            for line, parsed in _reader(file, stream, format, encoding):
                yield line, parsed
    except Unreadable as error:
        yield 0, error
    except READ_ERRORS as error:
        cause = cause_of(error)
        yield 0, Unreadable(f"Could not be read{f' past line {line}' if line else ''}: {cause}.")


def _reader(
    file: str, stream: io.BufferedReader, format: Format | None, encoding: str
) -> Iterator[Parsed]:
    start = stream.peek(8)
    signed = next((kind for magic, kind in SIGNATURES.items() if start.startswith(magic)), None)
    if (kind := format or signed or _named_format(file)) in BYTE_READERS:
        return BYTE_READERS[kind](stream)
    text_file = decoded(stream, encoding)
    return READERS[format or _format(file, text_file.head)](text_file)


def _named_format(name: str) -> Format | None:
    return SUFFIXES.get(Path(name.lower().removesuffix(".gz")).suffix)


def _format(file: str, head: str) -> Format:
    named = _named_format(file)
    # The two kinds of JSON are often saved under each other's names.
    if named in (None, "json", "jsonl") and JSON.match(head):
        lines = not SPREAD_OUT.match(head) if named == "jsonl" else ONE_OBJECT_PER_LINE.match(head)
        return "jsonl" if lines else "json"
    if named not in (None, "text"):
        return named
    # Spreadsheets save tab-separated tables as .txt.
    header = tables.find_header(head.lstrip().partition("\n")[0])
    if header and header.known > 1:
        return "csv"
    return "html" if not named and HTML.match(head) else "text"


def _refuse_wrapper(fields: dict[str, Any]) -> None:
    """Reject an export such as {"data": [...]}, which would otherwise be read as one document."""
    lists = {name: value for name, value in fields.items() if value and isinstance(value, list)}
    if lists and not names.any_known(fields):
        for name, (first, *_) in lists.items():
            if isinstance(first, dict) and names.any_known(first):
                raise Unreadable(
                    f"The documents are wrapped in the field {name[:80]!r}. "
                    "Save that array alone, or give this object an id if it is one document."
                )


def _own_id(fields: dict[str, Any], id_field: str | None) -> str | None:
    wanted = (id_field,) if id_field else names.ID
    value = next((v for name in wanted if (v := names.lookup(fields, name)) is not None), "")
    if isinstance(value, bool) or not isinstance(value, str | int | Decimal):
        raise Unreadable("The id must be a string or a number: name another with --id-field.")
    if not (own := str(value).strip()) and id_field:
        raise Unreadable(f"The record has no {id_field!r} to be its id.")
    return own or None


def _path_digest(file: str) -> str | None:
    if file == STDIN or not (path := Path(file).resolve()).is_file():
        return None
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:24]
