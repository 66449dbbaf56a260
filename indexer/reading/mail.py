"""E-mail: one message in a file, or many in an mbox. Attachments are not read."""

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

from indexer.reading.pages import html_fields
from indexer.reading.records import MAX_RECORD, Parsed, Unreadable, too_long
from indexer.reading.text_file import MAX_FILE, PIECE, whole_bytes

ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
MOST_HEADER_BYTES = 200_000
"""Parsing a header takes time that grows with the square of its length."""


def read_message(stream: IO[bytes]) -> Iterator[Parsed]:
    yield 0, _fields(whole_bytes(stream).removeprefix(b"\xef\xbb\xbf").lstrip())


def read_mailbox(stream: IO[bytes]) -> Iterator[Parsed]:
    for line, content in _messages(stream):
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


def _fields(content: bytes, *, with_id: bool = False) -> dict[str, Any]:
    from email import message_from_bytes, policy
    from email.errors import MessageError

    try:
        message = message_from_bytes(content, policy=policy.default)
        if sum(len(value) for _, value in message.raw_items()) > MOST_HEADER_BYTES:
            raise Unreadable(f"The message has over {MOST_HEADER_BYTES:,} bytes of headers.")
        if not message.keys():
            raise Unreadable("This is no e-mail message: it does not start with headers.")
        if message.get_content_type() in ENCRYPTED:
            raise Unreadable("The message is encrypted: save it from a program that has its key.")
        body = message.get_body(("plain", "html"))
        text = body.get_content() if body else ""
        fields = {name: str(message[name]) for name in ("from", "to") if name in message}
        with suppress(AttributeError):  # The date is missing, or cannot be read.
            fields["date"] = message["date"].datetime.isoformat()
        if with_id and (id := str(message["message-id"] or "").strip("<> ")):
            fields["id"] = id
        title = str(message["subject"] or "")
    except (MessageError, LookupError, ValueError, RecursionError) as error:
        raise Unreadable(f"The message is damaged: {error}.") from None
    if len(text) > MAX_RECORD:
        raise too_long()
    if body and body.get_content_subtype() == "html":
        text = "\n\n".join(filter(None, html_fields(text).values()))
    return {"title": title, "text": text.replace("\r\n", "\n").strip(), **fields}
