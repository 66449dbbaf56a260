"""A collection's vocabulary of topics: learning it, reading it, and assigning its topics."""

from indexer.vocabulary.concepts import Concept, Vocabulary
from indexer.vocabulary.files import read_vocabulary

__all__ = ["Concept", "Vocabulary", "read_vocabulary"]
