"""The text of one file, in pieces of bounded size."""

import gzip
import io
import itertools
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

from indexer.reading.records import MAX_RECORD, Unreadable, too_long

STDIN = "-"
PIECE = 1 << 20
HEAD_LINES = 40
GZIP_MAGIC = b"\x1f\x8b"
UNDECODED = re.compile("[\udc80-\udcff]")
"""What `surrogateescape` leaves in place of a byte that the encoding does not allow."""


class TextFile:
    def __init__(self, stream: IO[str], encoding: str) -> None:
        self._encoding = encoding
        rest = iter(lambda: stream.readline(PIECE), "")
        self.head = "".join(_first_lines(rest))
        """The first lines, from which the format and a table's header are detected."""
        if "\0" in self.head[:16] or ("\0" in self.head and UNDECODED.search(self.head)):
            raise Unreadable(
                f"This is not {encoding} text. If it is UTF-16, pass --encoding utf-16. "
                "If it is a PDF, Word or Excel file, export it as text or CSV."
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
def opened(file: str, encoding: str) -> Iterator[TextFile]:
    with ExitStack() as stack:
        target = sys.stdin.fileno() if file == STDIN else file
        raw = stack.enter_context(open(target, "rb", closefd=file != STDIN))
        binary = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(GZIP_MAGIC) else raw
        codec = "utf-8-sig" if encoding.lower() in ("utf-8", "utf8") else encoding
        text = stack.enter_context(io.TextIOWrapper(binary, codec, errors="surrogateescape"))
        yield TextFile(text, encoding)


def _first_lines(pieces: Iterator[str]) -> Iterator[str]:
    lines = size = 0
    for piece in pieces:
        yield piece
        lines += bool(piece.strip())
        size += len(piece)
        if lines == HEAD_LINES or size >= PIECE:
            return
