"""JSON Lines, and JSON files of any size: an array of objects, or objects one after another."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from indexer.reading.records import MAX_RECORD, Parsed, Unreadable, too_long
from indexer.reading.text_file import TextFile

BLOCK = 1 << 16
BETWEEN_RECORDS = re.compile(r"[\s,\ufeff]*")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        name = Counter(name for name, _ in pairs).most_common(1)[0][0]
        raise Unreadable(f"The field {name[:80]!r} comes twice: keep one.")
    return members


DECODER = json.JSONDecoder(parse_float=Decimal, object_pairs_hook=_object)
BOUNDARIES = json.JSONDecoder(parse_float=str, parse_int=str, strict=False)
"""Finds the end of a value even if `DECODER` would reject it, so that the next one is not lost."""


def read_lines(text_file: TextFile) -> Iterator[Parsed]:
    for number, line in enumerate(text_file.lines(), 1):
        # Files joined with `cat` have byte-order marks in the middle.
        if line := line.removeprefix("\ufeff").strip():
            yield number, _decoded(text_file, line)


def read_values(text_file: TextFile) -> Iterator[Parsed]:
    window = JsonBuffer(text_file.pieces)
    in_array = False
    while first := window.next_character():
        line = window.line
        if first == ("]" if in_array else "["):
            in_array = not in_array
            window.take(1)
            continue
        try:
            yield line, _decoded(text_file, window.take_value())
        except Unreadable as error:
            yield line, Unreadable(f"{error} The rest of the file was not read.")
            return
    if in_array:
        yield window.line, Unreadable("The array has no closing ]: the file looks cut short.")


def _decoded(text_file: TextFile, text: str) -> dict[str, Any] | Unreadable:
    try:
        value = DECODER.decode(text_file.check(text))
    except Unreadable as error:
        return error
    except json.JSONDecodeError as error:
        return Unreadable(f"Invalid JSON at column {error.colno}: {_cause(error)}.")
    except RecursionError, ValueError, ArithmeticError:
        return Unreadable("The JSON is nested too deeply, or holds a number that is too large.")
    if not isinstance(value, dict):
        return Unreadable('A record must be a JSON object, such as {"id": "1", "text": "…"}.')
    return value


def _cause(error: json.JSONDecodeError) -> str:
    return error.msg.removesuffix(" at").removesuffix(" starting")


class JsonBuffer:
    """The unread part of a file, loaded only as far as the next value needs."""

    def __init__(self, pieces: Iterator[str]) -> None:
        self._pieces = pieces
        self._text = ""
        self._at = 0
        self.line = 1

    def next_character(self) -> str:
        """Skip to the next value or bracket, and show its first character; nothing at the end."""
        while True:
            if gap := BETWEEN_RECORDS.match(self._text, self._at):
                self.take(len(gap[0]))
            if self._at < len(self._text) or not self._load():
                return self._text[self._at : self._at + 1]

    def take(self, length: int) -> str:
        taken = self._text[self._at : self._at + length]
        self._at += length
        self.line += taken.count("\n")
        return taken

    def take_value(self) -> str:
        while True:
            try:
                _, end = BOUNDARIES.raw_decode(self._text, self._at)
            except RecursionError:
                raise Unreadable("The JSON is nested too deeply.") from None
            except json.JSONDecodeError as error:
                # A value that merely runs past the window fails in a string or at the very end.
                cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 16
                if cut and self._load():
                    continue
                line = self.line + self._text.count("\n", self._at, error.pos)
                raise Unreadable(f"Invalid JSON on line {line}: {_cause(error)}.") from None
            return self.take(end - self._at)

    def _load(self) -> bool:
        """Read more of the file. The buffer doubles, so a long value is parsed only a few times."""
        parts = [self._text[self._at :]]
        if len(parts[0]) > MAX_RECORD:
            raise too_long()
        wanted = max(BLOCK, len(parts[0]))
        while wanted > 0 and (piece := next(self._pieces, "")):
            parts.append(piece)
            wanted -= len(piece)
        if len(parts) > 1:
            self._text, self._at = "".join(parts), 0
        return len(parts) > 1
