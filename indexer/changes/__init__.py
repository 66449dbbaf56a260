"""The change feed: which documents of an index were written, by sequence number."""
