"""The default method: nested noun phrases, ranked on a midpoint graph that a prior steers."""

from indexer.extraction.default.candidates import index_terms
from indexer.extraction.default.ranking import rank
from indexer.extraction.default.selection import distinct
from indexer.extraction.method import Encoding, Method
from indexer.models.encoders import Encoder
from indexer.text.tagged import Text

OPENING_WORDS = 250


def opening(text: Text, encoder: Encoder) -> list[list[str]]:
    """The first words of a text, as far as the encoder can read them in one pass."""
    return [text.words[: encoder.reach(text.words[:OPENING_WORDS])]]


OPENING = Encoding(opening, centred=False)
METHOD = Method(
    candidates=index_terms,
    rank=rank,
    choose=distinct,
    encoding=lambda options: None if options.encoder == "static" else OPENING,
    needs_static_vectors=True,
)
