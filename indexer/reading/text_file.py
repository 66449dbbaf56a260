"""The text of one file, in pieces of bounded size."""

import gzip
import io
import itertools
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from indexer.reading.records import MAX_RECORD, Unreadable, too_long

STDIN = "-"
PIECE = 1 << 20
HEAD_LINES = 40
MAX_FILE = 300_000_000
"""The most bytes in a file that must be read whole, such as a PDF."""
GZIP_MAGIC = b"\x1f\x8b"
UNDECODED = re.compile("[\udc80-\udcff]")
"""What `surrogateescape` leaves in place of a byte that the encoding does not allow."""
READ_ERRORS = (OSError, EOFError, UnicodeError, zlib.error)
"""What a file raises if it is missing, cut short or damaged."""


class TextFile:
    def __init__(self, stream: IO[str], encoding: str) -> None:
        self._encoding = encoding
        rest = iter(lambda: stream.readline(PIECE), "")
        self.head = "".join(_first_lines(rest))
        """The first lines, from which the format and a table's header are detected."""
        if "\0" in self.head[:16] or ("\0" in self.head and UNDECODED.search(self.head)):
            raise Unreadable(
                f"This is not {encoding} text. If it is UTF-16, pass --encoding utf-16. "
                "If it is an Excel file, export it as CSV."
            )
        self.pieces = itertools.chain(io.StringIO(self.head), rest)
        """The lines of the file, with very long ones split into several pieces."""

    def lines(self) -> Iterator[str]:
        """Whole lines. One that is over the limit is cut just past it, for `check` to refuse."""
        line = ""
        for piece in self.pieces:
            if len(line) <= MAX_RECORD:
                line += piece
            if piece.endswith("\n"):
                yield line
                line = ""
        if line:
            yield line

    def whole(self, limit: int = MAX_RECORD) -> str:
        text = io.StringIO()
        for piece in self.pieces:
            text.write(piece)
            if text.tell() > limit:
                break
        return self.check(text.getvalue(), limit)

    def check(self, record: str, limit: int = MAX_RECORD) -> str:
        if len(record) > limit:
            raise too_long(limit)
        if not record.isascii() and (found := UNDECODED.search(record)):
            raise Unreadable(
                f"Byte {ord(found[0]) & 0xFF:#x} is not {self._encoding}. Save the file as UTF-8, "
                "or name its encoding, as in --encoding cp1252."
            )
        return record


@contextmanager
def opened_bytes(file: str) -> Iterator[io.BufferedReader]:
    """A file or standard input, unpacked if it is gzipped."""
    with open(sys.stdin.fileno() if file == STDIN else file, "rb", closefd=file != STDIN) as raw:
        is_packed = raw.peek(2).startswith(GZIP_MAGIC)
        yield io.BufferedReader(gzip.GzipFile(fileobj=raw)) if is_packed else raw


def decoded(stream: IO[bytes], encoding: str) -> TextFile:
    codec = "utf-8-sig" if encoding.lower() in ("utf-8", "utf8") else encoding
    return TextFile(io.TextIOWrapper(stream, codec, errors="surrogateescape"), encoding)


@contextmanager
def opened(file: str, encoding: str) -> Iterator[TextFile]:
    with opened_bytes(file) as stream:
        yield decoded(stream, encoding)


def whole_bytes(stream: IO[bytes]) -> bytes:
    if len(content := stream.read(MAX_FILE + 1)) > MAX_FILE:
        raise Unreadable(f"The file has or unpacks to over {MAX_FILE // 10**6} MB: split it.")
    return content


def cause_of(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error)


def _first_lines(pieces: Iterator[str]) -> Iterator[str]:
    lines = size = 0
    for piece in pieces:
        yield piece
        lines += bool(piece.strip())
        size += len(piece)
        if lines == HEAD_LINES or size >= PIECE:
            return
