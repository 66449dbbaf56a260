"""The text of a PDF, by PDFium.

It runs in a child process with bounded memory, since a few kilobytes of PDF can unpack to gigabytes
and only parsing the file shows that.
"""

import functools
import itertools
import re
import resource
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

from indexer.core.errors import IndexerError
from indexer.core.pool import ProcessDied, ProcessPool
from indexer.reading.records import MAX_RECORD, Parsed, Unreadable, too_long
from indexer.reading.text_file import whole_bytes

MEMORY = 1_000_000_000
"""How many bytes the child may take beyond those that it starts with."""
SECONDS, SECONDS_PER_MEGABYTE = 20, 10
# PDFium joins a line that ends in a hyphen to the next, and puts this mark for the hyphen.
HYPHENATED = re.compile(r"\b(\w++)\ufffe(\w++)")
LINE = re.compile(r"[^\W_][^\r\n]{3,}")
OPENING_LINES, TITLE_LINES, LARGER = 15, 3, 1.15
"""A title is at most 3 of the first 15 lines, in print 1.15 times as tall as their smallest."""


def read_pdf(stream: IO[bytes]) -> Iterator[Parsed]:
    content = whole_bytes(stream)
    seconds = SECONDS + SECONDS_PER_MEGABYTE * len(content) / 1e6
    try:
        yield 0, _child().call(_fields, content, timeout=seconds)
    except ProcessDied:
        raise Unreadable(
            f"The PDF is damaged, or unpacks to over {MEMORY // 10**9} GB, or takes over "
            f"{seconds:.0f} s to read: print it to a new PDF."
        ) from None


@functools.cache
def _child() -> ProcessPool:
    pool = ProcessPool(_limit_memory)
    try:
        pool.call(int)  # Start the child now, so that its failure is not blamed on a PDF.
    except ProcessDied:
        raise IndexerError(
            'A script that reads PDFs needs an `if __name__ == "__main__":` guard, in a file.'
        ) from None
    return pool


def _limit_memory() -> None:
    import psutil

    limit = psutil.Process().memory_info().vms + MEMORY
    with suppress(ValueError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _fields(content: bytes) -> dict[str, str]:
    import pypdfium2

    pages, size, title = [], 0, ""
    try:
        with pypdfium2.PdfDocument(content) as pdf:
            for page in pdf:
                printed = page.get_textpage()
                pages.append(printed.get_text_range())
                title = title if size else _largest_lines(printed, pages[-1])
                page.close()
                if (size := size + len(pages[-1])) > MAX_RECORD:
                    raise too_long()
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise Unreadable("The PDF is encrypted: save it without its password.") from None
        raise Unreadable("The PDF is damaged or cut short, or is no PDF at all.") from None
    if not any(map(str.isalpha, text := _dehyphenated("\n\f".join(pages)).strip())):
        raise Unreadable("The PDF has no text. If it is a scan, run OCR on it first.")
    text = text.replace("\r\n", "\n")
    return {"title": " ".join(title.replace("\ufffe", "-").split()), "text": text}


def _largest_lines(printed: Any, text: str) -> str:
    """The title of a first page. Metadata often has none, or one like "Microsoft Word - draft"."""
    lines = list(itertools.islice(LINE.finditer(text, 0, printed.count_chars()), OPENING_LINES))
    boxes = (printed.get_charbox(line.start(), loose=True) for line in lines)
    heights = [top - bottom for _, bottom, _, top in boxes]
    least = 0.95 * max(heights, default=0)
    runs = itertools.groupby(zip(lines, heights, strict=True), lambda pair: pair[1] >= least)
    largest = next(([line[0] for line, _ in run] for is_large, run in runs if is_large), [])
    stands_out = len(largest) <= TITLE_LINES and least > LARGER * min(heights, default=0)
    return " ".join(largest) * stands_out


def _dehyphenated(text: str) -> str:
    """Join a word that the text also writes whole. Extraction judges the others by the language."""
    if "\ufffe" not in text:
        return text
    words = set(re.findall(r"\w+", text.lower()))
    joined = HYPHENATED.sub(lambda m: m[1] + m[2] if (m[1] + m[2]).lower() in words else m[0], text)
    return joined.replace("\ufffe", "-\n")
