"""E-mail: one message in a file, or many in an mbox. Attachments are not read."""

import functools
import io
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, TYPE_CHECKING, Any

from indexer.reading.pages import html_fields
from indexer.reading.records import MAX_RECORD, Parsed, Unreadable, too_long
from indexer.reading.text_file import MAX_FILE, PIECE, whole_bytes

if TYPE_CHECKING:
    from email.message import EmailMessage
    from email.policy import EmailPolicy

ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
MOST_HEADER_BYTES = 200_000
"""Parsing a header takes time that grows with the square of its length."""


def read_message(stream: IO[bytes]) -> Iterator[Parsed]:
    yield 0, _fields(whole_bytes(stream))


def read_mailbox(stream: IO[bytes]) -> Iterator[Parsed]:
    for line, content in _messages(stream):
        if content.isspace():
            continue
        try:
            yield line, _fields(content, with_id=True)
        except Unreadable as error:
            yield line, error


def _messages(stream: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """Each message with its first line's number. The standard library's reader needs a path."""
    start, message, follows_blank = 1, io.BytesIO(), False
    for number, line in enumerate(iter(lambda: stream.readline(PIECE), b""), 1):
        if follows_blank and line.startswith(b"From "):
            yield start, message.getvalue()
            start, message = number, io.BytesIO()
        if message.write(line) + message.tell() > MAX_FILE:
            raise Unreadable(f"The message on line {start} has over {MAX_FILE // 10**6} MB.")
        follows_blank = not line.strip()
    if message.tell():
        yield start, message.getvalue()


@functools.cache
def _policy() -> EmailPolicy[EmailMessage]:
    """Takes these headers as plain text, as their parsers fail on much that real programs write."""
    from email import headerregistry, policy

    registry = headerregistry.HeaderRegistry()
    for name in ("from", "to", "date", "message-id"):
        registry.map_to_type(name, headerregistry.UnstructuredHeader)  # type: ignore[arg-type]
    return policy.default.clone(header_factory=registry)


def _fields(content: bytes, *, with_id: bool = False) -> dict[str, Any]:
    from email import message_from_bytes
    from email.errors import MessageError
    from email.utils import parsedate_to_datetime

    try:
        message = message_from_bytes(content.removeprefix(BOM_UTF8).lstrip(), policy=_policy())
        if sum(len(value) for _, value in message.raw_items()) > MOST_HEADER_BYTES:
            raise Unreadable(f"The message has over {MOST_HEADER_BYTES:,} bytes of headers.")
        if not message.keys():
            raise Unreadable("This is no e-mail message: it does not start with headers.")
        if message.get_content_type() in ENCRYPTED:
            raise Unreadable("The message is encrypted: save it from a program that has its key.")
        body = message.get_body(("plain", "html"))
        if body and not body.get_content_charset():
            body.set_param("charset", "utf-8")  # The standard's ASCII would lose every accent.
        text = body.get_content() if body else ""
        fields = {name: str(message[name]) for name in ("from", "to") if name in message}
        with suppress(ValueError, OverflowError):  # The date is missing, or cannot be read.
            fields["date"] = parsedate_to_datetime(message.get("date", "")).isoformat()
        if with_id and (id := str(message["message-id"] or "").strip("<> \t")):
            fields["id"] = id
        title = str(message["subject"] or "")
    except (MessageError, LookupError, ValueError, RecursionError) as error:
        raise Unreadable(f"The message is damaged: {error}.") from None
    if len(text) > MAX_RECORD:
        raise too_long()
    if body and body.get_content_subtype() == "html":
        text = "\n\n".join(filter(None, html_fields(text).values()))
    return {"title": title, "text": text.replace("\r\n", "\n").strip(), **fields}
