"""The errors that users see."""

from importlib.util import find_spec


class IndexerError(Exception):
    """Bad input or configuration. The message names the cause and how to fix it."""


def require_extra(extra: str, module: str, needed_by: str) -> None:
    if not find_spec(module):
        raise IndexerError(
            f"{needed_by} needs {module}. Add it with: pip install 'keyphrase-indexer[{extra}]'"
        )


class Unavailable(IndexerError):
    """An outage, overload or write block: the same request may succeed later."""


class NotFetched(IndexerError):
    """A model or a program could not be downloaded."""
