"""Key2Vec's candidates: spaCy's noun chunks and named entities, trimmed."""

import functools
from typing import TYPE_CHECKING

from indexer.extraction.candidates import LONGEST_RUN, Spans
from indexer.extraction.papers.candidates import noun_phrases
from indexer.extraction.papers.subject import passages
from indexer.models.spacy_models import load_spacy_model
from indexer.text.languages import Language
from indexer.text.tagged import Texts

if TYPE_CHECKING:
    from spacy.language import Language as Nlp

NUMERIC_ENTITIES = {"DATE", "TIME", "PERCENT", "MONEY", "QUANTITY", "ORDINAL", "CARDINAL"}
# Numbers, function words, verbs and common adjectives ("W") are trimmed from both ends.
CONTENT = "NPJDGM"


@functools.cache
def parser(language: Language) -> Nlp:
    return load_spacy_model(language.spacy_model, exclude=["lemmatizer", "senter"])


def chunks_and_entities(texts: Texts, language: Language) -> Spans:
    if not language.has_chunker:
        return noun_phrases(texts, language)
    from spacy.tokens import Doc

    nlp = parser(language)
    spans: set[tuple[int, int]] = set()
    with nlp.memory_zone():
        for number, start in enumerate(texts.starts.tolist()):
            for part in passages(texts.only(number)):
                offset = start + part.start
                words = texts.words[offset : start + part.stop]
                spaces = [word.endswith(" ") for word in words]
                doc = nlp(Doc(nlp.vocab, [word.rstrip() or "." for word in words], spaces))
                numeric = [entity for entity in doc.ents if entity.label_ in NUMERIC_ENTITIES]
                barred = {offset + token.i for entity in numeric for token in entity}
                for found in (*doc.noun_chunks, *doc.ents):
                    spans.update(
                        trimmed(texts, range(offset + found.start, offset + found.end), barred)
                    )
    return Spans.of(sorted(spans))


def trimmed(text: Texts, places: range, barred: set[int]) -> list[tuple[int, int]]:
    """The pieces of a chunk between punctuation marks, each cut back to its content words."""
    pieces: list[list[int]] = [[]]
    for place in places:
        if text.tags[place] in ",(.":
            pieces.append([])
        elif text.tags[place] in CONTENT and place not in barred:
            pieces[-1].append(place)
    return [(kept[0], kept[-1] + 1) for kept in pieces if kept and kept[-1] - kept[0] < LONGEST_RUN]
