"""Files in, records out. Everything is streamed, and a bad record costs only itself."""

from indexer.reading.fields import documents
from indexer.reading.files import read
from indexer.reading.records import BadRecord, Format, Problems, Record

__all__ = ["BadRecord", "Format", "Problems", "Record", "documents", "read"]
