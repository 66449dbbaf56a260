"""From cleaned documents to tagged words: splitting, looking up and tagging."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from indexer.core.arrays import Bools, Ints
from indexer.core.batching import batched
from indexer.core.documents import Document
from indexer.text import tokens
from indexer.text.foreign import blank_foreign_sentences
from indexer.text.headings import recasings
from indexer.text.languages import Language
from indexer.text.lexicon import MOST_AT_ONCE, Lexicon, WordTagger, WordVectors
from indexer.text.mending import mend
from indexer.text.segmenters import Segmenter
from indexer.text.tagged import PADDING, Texts
from indexer.text.tags import OVERRULING
from indexer.text.units import bind_units
from indexer.text.verbs import find_missed_verbs

Piece = tuple[int, int]
"""The places of a document's words or, if it has more than the lexicon takes at once, of some."""


class Columns(NamedTuple):
    words: list[str]
    is_recased: Bools
    keys: list[str]
    tags: NDArray[np.uint8]
    traits: NDArray[Any]
    vectors: NDArray[Any]


class TextReader:
    """Reads documents in one language, which `cleaning.clean` has been through."""

    def __init__(
        self, language: Language, tagger: WordTagger | Segmenter, static: WordVectors | None
    ) -> None:
        self.language, self.tagger = language, tagger
        self.lexicon = Lexicon(language, None if isinstance(tagger, Segmenter) else tagger, static)

    def read(self, documents: Sequence[Document]) -> Texts:
        written: list[str] = []
        given_tags = bytearray()
        edges = []
        for document in documents:
            start, (words, tags, title_length) = len(written), self._split(document)
            written += words
            edges.append((start, start + title_length, len(written)))
            written += PADDING
            given_tags += tags.encode() + b"." * len(PADDING)
        starts, title_ends, ends = np.array(edges, np.intp).T
        pieces = _pieces(starts.tolist(), (ends + len(PADDING)).tolist())
        parts = [
            self._look_up(written, part)
            for part in batched(
                pieces, max_size=MOST_AT_ONCE, size_of=lambda each: each[1] - each[0]
            )
        ]
        found = parts[0] if len(parts) == 1 else Columns(*map(_joined, zip(*parts, strict=True)))
        predicted = (
            np.frombuffer(given_tags, np.uint8)
            if isinstance(self.tagger, Segmenter)
            else found.tags
        )
        # Alone, "Help" or "Export" names something.
        predicted[starts[ends - starts == 1]] = ord("N")
        codes = OVERRULING.take(found.traits["tag"].astype(np.intp) * len(OVERRULING) + predicted)
        texts = Texts(
            written,
            found.words,
            found.is_recased,
            found.keys,
            codes,
            found.traits,
            found.vectors,
            np.zeros(len(codes), np.bool_),
            starts,
            title_ends,
            ends,
        )
        blank_foreign_sentences(texts)
        find_missed_verbs(texts, self.language)
        bind_units(texts)
        return texts

    def _split(self, document: Document) -> tuple[list[str], str, int]:
        """A document's words, their tags if the splitter gives any, and how many are its title."""
        text, title = (mend(part, self.language) for part in document)
        prose, tags = f"{title}\n{text}" if title and text else title or text, ""
        if isinstance(self.tagger, Segmenter):
            words, tags = self.tagger.tagged(prose)
        else:
            words = tokens.split(prose, self.language)
        return words, tags, (words.index("\n") if text else len(words)) if title else 0

    def _look_up(self, written: list[str], pieces: Sequence[Piece]) -> Columns:
        lexicon, offset = self.lexicon, pieces[0][0]
        words, ends = written[offset : pieces[-1][1]], np.array(pieces)[:, 1] - offset
        lexicon.make_room()
        rows, entries = lexicon.look_up(words), lexicon.entries
        traits = entries.traits.take(rows)
        as_written = rows.copy()
        if lexicon.tagger:
            self._recase(words, rows, traits, ends)
        tags = lexicon.tagger.tag(entries.embedded, rows) if lexicon.tagger else traits["tag"]
        return Columns(
            words,
            rows != as_written,
            entries.keys.take(rows).tolist(),
            tags,
            traits,
            entries.vectors.take(rows, axis=0),
        )

    def _recase(self, words: list[str], rows: Ints, traits: NDArray[Any], ends: Ints) -> None:
        """Change the words of headings, with their rows and traits, in place."""
        line_break, full_stop = self.lexicon.look_up(["\n", "."])
        is_break = (rows == line_break) | (rows == 0)
        is_break[ends - 1] = True
        pieces = np.arange(len(ends)).repeat(ends - [0, *ends[:-1]])
        for places, recase in list(recasings(traits, pieces, is_break, rows == full_stop)):
            changed = [recase(words[place]) for place in places.tolist()]
            for place, word in zip(places.tolist(), changed, strict=True):
                words[place] = word
            rows[places] = self.lexicon.look_up(changed)
            traits[places] = self.lexicon.entries.traits.take(rows[places])


def _pieces(starts: Iterable[int], ends: Iterable[int]) -> Iterator[Piece]:
    for start, end in zip(starts, ends, strict=True):
        yield from itertools.pairwise([*range(start, end, MOST_AT_ONCE), end])


def _joined(parts: Sequence[Any]) -> Any:
    return list(itertools.chain(*parts)) if isinstance(parts[0], list) else np.concatenate(parts)
