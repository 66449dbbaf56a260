"""The one error type that users see."""


class IndexerError(Exception):
    """A fault that the user can mend. Its message names the cause and the remedy."""
