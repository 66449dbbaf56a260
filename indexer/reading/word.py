"""The text of a Word document, by python-docx."""

import io
import zipfile
from collections.abc import Iterator
from typing import IO, Any

from indexer.reading.records import MAX_RECORD, Parsed, Unreadable, too_long
from indexer.reading.text_file import MAX_FILE, whole_bytes

OLE_MAGIC = b"\xd0\xcf\x11\xe0"
"""Starts an encrypted Office file, and one in the formats from before 2007."""
MAX_XML = 100_000_000
W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
SPACING = {
    f"{W}p": "\n\n",
    f"{W}br": "\n",
    f"{W}cr": "\n",
    f"{W}tab": " ",
    f"{W}noBreakHyphen": "-",
}
REPEATED = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
"""Holds a text box again, for older versions of Word."""


def read_word(stream: IO[bytes]) -> Iterator[Parsed]:
    document = _opened(whole_bytes(stream))
    body = document.element.body
    for repeated in list(body.iter(REPEATED)):
        repeated.clear()
    first = next((each for each in document.paragraphs[:20] if each.text.strip()), None)
    title = document.core_properties.title
    if first and first.style is not None and first.style.name in ("Title", "Heading 1"):
        title = first.text
        first.clear()
    # Walking the XML finds the text in tables, text boxes and tracked insertions too.
    text = "".join(SPACING.get(node.tag, node.text or "") for node in body.iter(f"{W}t", *SPACING))
    if len(text) > MAX_RECORD:
        raise too_long()
    paragraphs = filter(None, map(str.strip, text.split("\n\n")))
    if not (text := "\n\n".join(paragraphs)) and not title:
        raise Unreadable("The Word document has no text. If it holds scans, run OCR on it first.")
    yield 0, {"title": title.strip(), "text": text}


def _opened(content: bytes) -> Any:
    import docx

    if content.startswith(OLE_MAGIC):
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise Unreadable("The Office file is encrypted: save it without its password.")
        raise Unreadable("This is an old Office or Outlook file: save it as DOCX, CSV or EML.")
    try:
        # A member that unpacks to more than it declares is an error, so these sizes hold.
        members = zipfile.ZipFile(io.BytesIO(content)).infolist()
        xml = sum(each.file_size for each in members if "/media/" not in each.filename)
        if xml > MAX_XML or sum(each.file_size for each in members) > MAX_FILE:
            raise Unreadable(
                f"The file unpacks to over {MAX_FILE // 10**6} MB, or to over "
                f"{MAX_XML // 10**6} MB without its pictures: split it."
            )
        return docx.Document(io.BytesIO(content))
    except Unreadable:
        raise
    except Exception:  # The libraries raise many types of error for a wrong file.
        raise Unreadable(
            "The file is damaged, or is a ZIP archive but no Word document. "
            "Unpack an archive, and export a spreadsheet as CSV."
        ) from None
