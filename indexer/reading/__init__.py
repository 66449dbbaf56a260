"""Reading records from files. Everything is streamed, and a bad record does not stop the rest."""

from indexer.reading.fields import documents
from indexer.reading.files import read
from indexer.reading.records import BadRecord, Format, Problems, Record

__all__ = ["BadRecord", "Format", "Problems", "Record", "documents", "read"]
