"""The public name of `phrase_key`, which `indexer.text.keys` implements."""

from indexer.text.keys import phrase_key

__all__ = ["phrase_key"]
