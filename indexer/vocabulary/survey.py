"""Reading a sample of a corpus: which phrases recur in it, how they are written, and where."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from indexer.core.arrays import Bools, Floats, Hashes, Ints, find, group
from indexer.extraction.candidates import Spans, grouped
from indexer.extraction.default.acronyms import definitions
from indexer.extraction.default.candidates import names_a_subject
from indexer.extraction.default.grammar import nested_phrases
from indexer.extraction.default.ranking import likeliest
from indexer.text.characters import folded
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


class Spelling(NamedTuple):
    """One way in which a form is written. See `Forms`."""

    text: str = ""
    key: str = ""
    letters: str = ""
    stems: int = 0
    rarity: float = 0


class Forms(NamedTuple):
    """The recurring phrases. Each has one key, and each field has an entry for each."""

    spellings: list[str]
    """The commonest way to write it."""
    keys: list[str]
    letters: list[str]
    """The key without spaces, and without accents in a language where they are optional."""
    stems: Hashes
    """See `headed_stems`."""
    rarity: Floats
    """That of its first word in the language."""
    is_candidate: Bools
    """Whether it is a noun phrase that names a subject. If not, it can only be a variant."""

    @classmethod
    def of(cls, usual: Sequence[Spelling], is_candidate: Bools) -> Forms:
        return cls(
            [each.text for each in usual],
            [each.key for each in usual],
            [each.letters for each in usual],
            np.array([each.stems for each in usual], np.uint64),
            np.array([each.rarity for each in usual]),
            is_candidate,
        )


class Contexts(NamedTuple):
    """Each field has an entry for each mention."""

    before: Hashes
    """The hash of the word before it, or 0 for a function word. Likewise `after`."""
    after: Hashes
    heads: NDArray[np.uint8]
    """The tag of its head."""
    following: NDArray[np.uint8]
    """The tag of the word after it."""
    surroundings: Hashes
    """The hash of the words around it in its sentence."""
    is_generic: Bools
    """Whether it is one word that names no subject in its document's language."""
    is_keyphrase: Bools
    """Whether it is one of the likeliest keyphrases of its document."""

    @classmethod
    def of(cls, texts: Texts, spans: Spans, language: Language) -> Contexts:
        words = texts.traits["hash"] * (texts.traits["stems"] != 0) * ~texts.tagged(".,(")
        return cls(
            words[spans.starts - 1],
            words[spans.ends],
            texts.codes[spans.starts if language.head_first else spans.ends - 1],
            texts.codes[spans.ends],
            surroundings(texts, spans),
            texts.traits["generic"][spans.starts] & (spans.ends - spans.starts == 1),
            np.isin(texts.ids(*spans), texts.ids(*likeliest(texts, language, KEYPHRASES))),
        )


class Survey(NamedTuple):
    documents: int
    forms: Forms
    mentions: Mentions
    """Their `concepts` are numbers of forms."""
    contexts: Contexts
    acronyms: Counter[tuple[int, int]]
    """How often one form is defined as the acronym of another."""


def survey(corpus: Corpus) -> Survey:
    hashes, is_candidate, defined = recurring_phrases(corpus)
    table = PhraseTable(hashes, longest=2 * LONGEST)
    written: dict[int, Spelling] = {}
    parts, documents = [], 0
    for texts, language in corpus():
        spans, forms = table.find(texts)
        kept = may_mention(texts, spans, np.zeros(len(forms), np.bool_))
        spans, forms = spans.only(kept), forms[kept]
        spellings = texts.spellings(*spans)
        note_spellings(written, texts, spans, spellings, language)
        mentions = Mentions.of(texts, spans, forms, np.ones(len(forms), np.bool_), language)
        mentions = mentions._replace(documents=mentions.documents + documents)
        small = (each if each.dtype == np.bool_ else each.astype(np.int32) for each in mentions)
        # A capital in a heading, or at the start of a sentence, says little about a spelling.
        is_telling = ~(
            texts.tagged(".", spans.starts - 1) | texts.is_recased[spans.starts] | mentions.in_title
        )
        is_telling &= texts.count(texts.traits["oblique"], *spans) == 0
        parts.append((*small, *Contexts.of(texts, spans, language), spellings, is_telling))
        documents += len(texts)
    *columns, spellings, is_telling = map(np.concatenate, zip(*parts, strict=True))
    mentions = Mentions._make(columns[: len(Mentions._fields)])
    contexts = Contexts._make(columns[len(Mentions._fields) :])

    firsts, numbers = group(spellings)
    # The label is a spelling that serves as a noun: "dynamics", although "dynamic" is commoner.
    votes = np.bincount(
        numbers, np.where(is_telling, 1, 0.02) * np.where(mentions.is_alone, 1, 0.1)
    )
    usual = [Spelling()] * len(hashes)
    for first in firsts[votes.argsort(kind="stable")].tolist():
        usual[mentions.concepts[first]] = written[int(spellings[first])]
    (short, shorts), (full, fulls) = find(hashes, defined[0]), find(hashes, defined[1])
    _, a, b = np.intersect1d(short, full, return_indices=True)
    acronyms = Counter(zip(shorts[a].tolist(), fulls[b].tolist(), strict=True))
    return Survey(documents, Forms.of(usual, is_candidate), mentions, contexts, acronyms)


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
    written: dict[int, Spelling],
    texts: Texts,
    spans: Spans,
    spellings: Hashes,
    language: Language,
) -> None:
    """Keep each spelling that is new, by its hash."""
    firsts = group(spellings).firsts
    firsts = firsts[[spelling not in written for spelling in spellings[firsts].tolist()]]
    starts, ends = spans.only(firsts)
    rows = (
        spellings[firsts],
        starts,
        ends,
        headed_stems(texts, Spans(starts, ends), language),
        texts.traits["rarity"][starts],
    )
    for spelling, start, end, stems, rarity in zip(*(row.tolist() for row in rows), strict=True):
        text, key = "".join(texts.words[start:end]).rstrip(), texts.key(start, end)
        letters = (folded(key) if language.has_optional_accents else key).replace(" ", "")
        written[spelling] = Spelling(text, key, letters, stems, rarity)


def headed_stems(texts: Texts, spans: Spans, language: Language) -> Hashes:
    """Hashes that are equal for spans with the same stems and the same head.

    They are for "loaf of bread" and "bread loaves", and not for "milk chocolate" and "chocolate
    milk". A span that starts or ends with a function word, as "no bake" does, gets 0.
    """
    (starts, ends), stems = spans, texts.traits["stems"]
    links: Ints = np.append(texts.tagged("O").nonzero()[0], len(stems))
    heads = (
        starts if language.head_first else np.minimum(links[links.searchsorted(starts)], ends) - 1
    )
    hashes: Hashes = texts.stems(starts, ends) + stems[heads]
    hashes[(stems[starts] == 0) | (stems[ends - 1] == 0)] = 0
    return hashes


def surroundings(texts: Texts, spans: Spans) -> Hashes:
    """Hash the words around each span. A template repeats them, whatever fills its gaps."""
    stops: Ints = np.append(-1, texts.tagged(".").nonzero()[0])
    following = stops.searchsorted(spans.starts)
    starts = np.maximum(spans.starts - SURROUNDING_WORDS, stops[following - 1] + 1)
    return texts.hashes(starts, np.minimum(spans.ends + SURROUNDING_WORDS, stops[following]))
