"""Learning a vocabulary from a corpus's own text.

A term is scored once, by how the whole corpus uses it. The best terms are the vocabulary, and one
threshold is folded into their worth, so that documents get a few topics each on average.
"""

import hashlib
import heapq
from collections.abc import Collection, Iterable, Iterator

import numpy as np

from indexer.core.arrays import Bools, Floats, Ints
from indexer.core.documents import Document
from indexer.core.errors import NotFetched
from indexer.core.options import Options
from indexer.extraction.extractor import batches
from indexer.extraction.pipeline import text_reader
from indexer.extraction.stages import by_language, unsupported
from indexer.text.keys import phrase_key, synonym_keys
from indexer.text.languages import LANGUAGES
from indexer.text.reader import TextReader
from indexer.vocabulary.assignment import NEUTRAL_WORTH, WORTH_PER_UNIT, title_priority, use_signals
from indexer.vocabulary.concepts import Concept, Vocabulary
from indexer.vocabulary.mentions import Uses
from indexer.vocabulary.survey import Survey, survey
from indexer.vocabulary.terms import Terms, terms_of
from indexer.vocabulary.weights import weigh

SAMPLE_DOCUMENTS, SAMPLE_CHARACTERS = 12_000, 12_000_000
READ_CHARACTERS = 20_000
"""Only this much of each sampled text is read."""
SMALLEST_CORPUS, SMALL_CORPUS, FEWEST_IN_LANGUAGE = 40, 1000, 10
TITLE_TOPICS_EACH = 3.0
"""The best terms join the vocabulary until the average title mentions this many."""
COMMONNESS = 0.6
"""How much a term's commonness counts against its joining. Broad words make poor facets."""
LEAST_MERIT = -1.3
"""No worse term joins, although a small corpus has too few better ones to fill its titles."""
TERM_EMPHASIS = 1.1
"""How much a term's own score counts, beside that of its use in one document."""
TOPICS_EACH = 4.25
"""The average number of topics that a document gets, before fragments are left out."""
THRESHOLDS = (-6.0, -1.6)
"""The range of the threshold. Very short texts get fewer topics, and not worse ones."""
MOST_ENCLOSED = 0.65
"""A term is a fragment if more of its documents have it only inside other topics: "reality"."""
INCUMBENCY = 0.4
"""What a topic of the earlier vocabulary gains, so that close calls do not change each time."""


def learn(
    documents: Iterable[Document], options: Options, *, incumbents: Collection[str] = ()
) -> Vocabulary:
    """The vocabulary is empty if there are too few documents. `incumbents` are keys of variants."""
    found = survey_of(sample(documents), options)
    if not found or not (terms := terms_of(found, options)).forms:
        return Vocabulary((), options.main_language)
    is_incumbent = np.array([found.forms.keys[forms[0]] in incumbents for forms in terms.forms])
    worths, counts = select(terms, found.documents, INCUMBENCY * is_incumbent)
    labels = {phrase_key(label, options.main_language): label for label in options.labels}
    synonyms, concepts = synonym_keys(options), []
    for number in counts.nonzero()[0].tolist():
        variants = tuple(found.forms.spellings[form] for form in terms.forms[number])
        label = labels.get(synonyms.get(found.forms.keys[terms.forms[number][0]], ""), variants[0])
        concepts.append(Concept(label, variants, int(worths[number]), int(counts[number])))
    return Vocabulary(
        tuple(sorted(concepts, key=lambda each: (-each.documents, each))), options.main_language
    )


def sample(documents: Iterable[Document]) -> list[Document]:
    """The distinct documents with the lowest digests, so that their order makes no difference."""
    heap: list[tuple[int, Document]] = []
    held: set[int] = set()
    characters, ceiling = 0, 2**64
    for text, title in documents:
        document = Document(text[:READ_CHARACTERS], title[:READ_CHARACTERS])
        digest = int.from_bytes(hashlib.blake2b(repr(document).encode(), digest_size=8).digest())
        if digest < ceiling and digest not in held and any(document):
            heapq.heappush(heap, (-digest, document))
            held.add(digest)
            characters += sum(map(len, document))
            while len(heap) > SAMPLE_DOCUMENTS or characters > SAMPLE_CHARACTERS:
                negated, dropped = heapq.heappop(heap)
                held.remove(ceiling := -negated)
                characters -= sum(map(len, dropped))
    return [document for _, document in sorted(heap)]


def survey_of(documents: list[Document], options: Options) -> Survey | None:
    if len(documents) < SMALLEST_CORPUS:
        return None
    groups = list(readable(documents, options))
    if not groups:
        return None
    found = survey(
        lambda: (
            (reader.read(batch), reader.language)
            for reader, prose in groups
            for batch in batches(prose)
        )
    )
    return found if len(found.mentions.concepts) else None


def readable(
    documents: list[Document], options: Options
) -> Iterator[tuple[TextReader, list[Document]]]:
    """The cleaned documents of each language that has enough to learn from, with its reader."""
    for code, prose in sorted(by_language(documents, options).items()):
        if len(prose) >= FEWEST_IN_LANGUAGE and not unsupported(code):
            try:
                yield text_reader(LANGUAGES[code]), list(prose.values())
            except NotFetched:  # Extraction reports it for each of those documents.
                if code == options.main_language:
                    raise


def select(terms: Terms, documents: int, bonus: Floats) -> tuple[Ints, Ints]:
    """Each term's worth, and how many documents would get it, which is 0 if it is left out."""
    uses, size = terms.uses, len(terms.forms)
    odds = weigh("term", terms.signals)
    merits = odds + bonus - COMMONNESS * terms.signals["share of documents"]
    order = np.argsort(-merits, kind="stable")
    is_known = np.zeros(size, np.bool_)
    in_titles = np.bincount(uses.concepts, uses.in_title, size)[order].cumsum()
    is_known[order] = in_titles <= TITLE_TOPICS_EACH * documents
    is_known &= merits >= LEAST_MERIT
    odds *= TERM_EMPHASIS
    uses = Uses.of(terms.mentions.only(is_known[terms.mentions.concepts]))
    scores = odds[uses.concepts] + weigh("use", use_signals(uses)) + title_priority(uses)
    threshold, is_assigned = assigned(uses.documents, scores, int(TOPICS_EACH * documents))
    counts = np.bincount(uses.concepts[is_assigned], minlength=size)
    enclosed = np.bincount(uses.concepts, is_assigned & (uses.enclosed == 1), size)
    # A term that no document gets is left out, and so is one that a single document of many gets.
    is_kept = counts >= (2 if documents > SMALL_CORPUS else 1)
    is_kept &= enclosed <= MOST_ENCLOSED * (counts + 1)
    worths = np.rint((odds - threshold) * WORTH_PER_UNIT + NEUTRAL_WORTH).clip(0).astype(np.intp)
    return worths, counts * is_kept


def assigned(documents: Ints, scores: Floats, total: int) -> tuple[float, Bools]:
    """The threshold at which about `total` uses become topics, and a mask of those uses."""
    best = np.full(documents.max(initial=0) + 1, -np.inf)
    np.maximum.at(best, documents, scores)
    is_best = scores == best[documents]
    others, room = np.sort(scores[~is_best])[::-1], max(total - int(is_best.sum()), 0)
    threshold = float(np.clip(others[room] if room < len(others) else -np.inf, *THRESHOLDS))
    return threshold, is_best | (scores > threshold)
