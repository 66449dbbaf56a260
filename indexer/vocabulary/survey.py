"""Reading a sample of a corpus: which phrases recur in it, how they are written, and where."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from indexer.core.arrays import Bools, Floats, Hashes, Ints, find, group
from indexer.extraction.candidates import Spans, grouped
from indexer.extraction.default.acronyms import definitions
from indexer.extraction.default.candidates import names_a_subject
from indexer.extraction.default.grammar import nested_phrases
from indexer.extraction.default.ranking import likeliest
from indexer.text.languages import Language
from indexer.text.tagged import Texts
from indexer.vocabulary.mentions import Mentions, PhraseTable, may_mention

Corpus = Callable[[], Iterable[tuple[Texts, Language]]]
"""Reads the same batches each time that it is called."""

LONGEST = 4
FEWEST_DOCUMENTS = 2
SURROUNDING_WORDS = 3
KEYPHRASES = 10
"""A term that is among so many of a document's likeliest keyphrases is a better topic."""
MOST_ADJECTIVES = 0.4
"""A form that is tagged as an adjective more often than this is no topic by itself."""


class Forms(NamedTuple):
    """The recurring phrases. Each has one key, and each field has an entry for each."""

    spellings: list[str]
    """The commonest way to write it."""
    keys: list[str]
    stems: Hashes
    is_candidate: Bools
    """Whether it is a noun phrase that names a subject. If not, it can only be a variant."""
    rarity: Floats
    """That of its first word in the language."""


class Survey(NamedTuple):
    documents: int
    forms: Forms
    mentions: Mentions
    """Their `concepts` are numbers of forms."""
    before: Hashes
    """The hash of the word before each mention, or 0 for a function word. Likewise `after`."""
    after: Hashes
    following: NDArray[np.uint8]
    """The tag of the word after each mention."""
    surroundings: Hashes
    """For each mention, the hash of the words around it in its sentence."""
    is_keyphrase: Bools
    """For each mention, whether it is one of the likeliest keyphrases of its document."""
    acronyms: Counter[tuple[int, int]]
    """How often one form is defined as the acronym of another."""


def survey(corpus: Corpus) -> Survey:
    hashes, is_candidate, defined = recurring_phrases(corpus)
    table = PhraseTable(hashes, longest=2 * LONGEST)
    written: dict[int, tuple[str, str, int, float]] = {}
    parts, documents, adjectives = [], 0, np.zeros(len(hashes))
    for texts, language in corpus():
        spans, forms = table.find(texts)
        kept = may_mention(texts, spans, np.zeros(len(forms), np.bool_))
        spans, forms = spans.only(kept), forms[kept]
        heads = spans.starts if language.head_first else spans.ends - 1
        adjectives += np.bincount(forms, texts.tagged("JWD", heads), len(hashes))
        spellings = texts.spellings(*spans)
        note_spellings(written, texts, spans, spellings)
        mentions = Mentions.of(texts, spans, forms, np.ones(len(forms), np.bool_), language)
        mentions = mentions._replace(documents=mentions.documents + documents)
        small = (each if each.dtype == np.bool_ else each.astype(np.int32) for each in mentions)
        # A capital in a heading, or at the start of a sentence, says little about a spelling.
        is_telling = ~(
            texts.tagged(".", spans.starts - 1) | texts.is_recased[spans.starts] | mentions.in_title
        )
        is_telling &= texts.count(texts.traits["oblique"], *spans) == 0
        words = texts.traits["hash"] * (texts.traits["stems"] != 0) * ~texts.tagged(".,(")
        parts.append(
            (
                *small,
                words[spans.starts - 1],
                words[spans.ends],
                texts.codes[spans.ends],
                surroundings(texts, spans),
                np.isin(texts.ids(*spans), texts.ids(*likeliest(texts, language, KEYPHRASES))),
                spellings,
                is_telling,
            )
        )
        documents += len(texts)
    *columns, before, after, following, around, is_keyphrase, spellings, is_telling = map(
        np.concatenate, zip(*parts, strict=True)
    )
    mentions = Mentions(*columns)

    firsts, numbers = group(spellings)
    votes = np.bincount(numbers, np.where(is_telling, 1, 0.02))
    usual = [("", "", 0, 0.0)] * len(hashes)
    for first in firsts[votes.argsort(kind="stable")].tolist():
        usual[mentions.concepts[first]] = written[int(spellings[first])]
    labels, keys, stems, rarity = zip(*usual, strict=True) if usual else ((), (), (), ())
    is_candidate &= adjectives <= MOST_ADJECTIVES * np.bincount(
        mentions.concepts, minlength=len(hashes)
    )
    recurring = Forms(
        list(labels), list(keys), np.array(stems, np.uint64), is_candidate, np.array(rarity)
    )
    (short, shorts), (full, fulls) = find(hashes, defined[0]), find(hashes, defined[1])
    _, a, b = np.intersect1d(short, full, return_indices=True)
    acronyms = Counter(zip(shorts[a].tolist(), fulls[b].tolist(), strict=True))
    return Survey(
        documents,
        recurring,
        mentions,
        before,
        after,
        following,
        around,
        is_keyphrase,
        acronyms,
    )


def recurring_phrases(corpus: Corpus) -> tuple[Hashes, Bools, Hashes]:
    """The sorted hashes of recurring phrases and words, and a mask of the candidates among them.

    Last come the hashes of acronyms and of their definitions, shaped (2, definition).
    """
    phrases, words, defined = [], [], []
    for texts, language in corpus():
        spans = nested_phrases(texts, language.phrase)
        spans = spans.only(spans.ends - spans.starts <= LONGEST)
        found = grouped(texts, spans, texts.ids(*spans), {})
        phrases.append(texts.hashes(*found.spans.only(names_a_subject(texts, found))))
        places = (texts.tagged("NPJDGMV") & ~texts.traits["generic"]).nonzero()[0]
        words.append(texts.traits["hash"][places[group(texts.ids(places, places + 1)).firsts]])
        acronyms, spelled_out = definitions(texts)
        defined.append([texts.hashes(acronyms, acronyms + 1), texts.hashes(*spelled_out)])
        phrases.append(defined[-1][1])
    candidates, others = (_recurring(np.concatenate(each)) for each in (phrases, words))
    hashes = np.union1d(candidates, others)
    return hashes, np.isin(hashes, candidates), np.hstack(defined)


def _recurring(hashes: Hashes) -> Hashes:
    distinct, counts = np.unique(hashes, return_counts=True)
    return distinct[counts >= FEWEST_DOCUMENTS]


def note_spellings(
    written: dict[int, tuple[str, str, int, float]], texts: Texts, spans: Spans, spellings: Hashes
) -> None:
    """Keep the text, key, stems and rarity of each spelling that is new."""
    firsts = group(spellings).firsts
    firsts = firsts[[spelling not in written for spelling in spellings[firsts].tolist()]]
    starts, ends = spans.only(firsts)
    rows = (
        spellings[firsts],
        starts,
        ends,
        texts.stems(starts, ends),
        texts.traits["rarity"][starts],
    )
    for spelling, start, end, stems, rarity in zip(*(row.tolist() for row in rows), strict=True):
        written[spelling] = (
            "".join(texts.words[start:end]).rstrip(),
            texts.key(start, end),
            stems,
            rarity,
        )


def surroundings(texts: Texts, spans: Spans) -> Hashes:
    """Hash the words around each span. A template repeats them, whatever fills its gaps."""
    stops: Ints = np.append(-1, texts.tagged(".").nonzero()[0])
    following = stops.searchsorted(spans.starts)
    starts = np.maximum(spans.starts - SURROUNDING_WORDS, stops[following - 1] + 1)
    return texts.hashes(starts, np.minimum(spans.ends + SURROUNDING_WORDS, stops[following]))
