"""Learning a vocabulary from a corpus's own text.

A term is scored once, by how the whole corpus uses it. The best terms are the vocabulary, and one
threshold is folded into their worth, so that documents get a few topics each on average.
"""

import hashlib
import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from indexer.core.arrays import Bools, Floats, Hashes, Ints, group
from indexer.core.documents import Document
from indexer.core.errors import NotFetched
from indexer.core.options import Options
from indexer.extraction.extractor import batches
from indexer.extraction.method import Signals
from indexer.extraction.pipeline import text_reader
from indexer.extraction.stages import by_language, unsupported
from indexer.text.keys import phrase_key, synonym_keys
from indexer.text.languages import LANGUAGES
from indexer.text.reader import TextReader
from indexer.text.tags import among
from indexer.vocabulary.assignment import NEUTRAL_WORTH, WORTH_PER_UNIT, title_priority, use_signals
from indexer.vocabulary.concepts import Concept, Vocabulary
from indexer.vocabulary.mentions import Mentions, Uses
from indexer.vocabulary.survey import Survey, survey
from indexer.vocabulary.variants import leaders
from indexer.vocabulary.weights import weigh

SAMPLE_DOCUMENTS, SAMPLE_CHARACTERS = 12_000, 12_000_000
READ_CHARACTERS = 20_000
"""Only this much of each sampled text is read."""
SMALLEST_CORPUS, SMALL_CORPUS, FEWEST_IN_LANGUAGE = 40, 1000, 10
FEWEST_DOCUMENTS, LARGEST_SHARE = 3, 1 / 3
"""A term is in at least this many documents, and in at most this share of them."""
BROAD_SHARE = 0.05
"""A term that is in more than this share of the documents is broad."""
TITLE_TOPICS_EACH = 3.0
"""The best terms join the vocabulary until the average title mentions this many."""
COMMONNESS = 0.6
"""How much a term's commonness counts against its joining. Broad words make poor facets."""
LEAST_MERIT = -1.9
"""No worse term joins, although a small corpus has too few better ones to fill its titles."""
TERM_EMPHASIS = 1.1
"""How much a term's own score counts, beside that of its use in one document."""
TOPICS_EACH = 4.25
"""The average number of topics that a document gets."""
THRESHOLDS = (-6.0, -1.6)
"""The range of the threshold. Very short texts get fewer topics, and not worse ones."""
LOWEST_LIFT = -1.0
"""A phrase that texts say once each, such as "climate change", can still be a subject."""
INCUMBENCY = 0.4
"""What a topic of the earlier vocabulary gains, so that close calls do not change each time."""


class Terms(NamedTuple):
    """The corpus's possible topics, numbered as `uses.concepts` is."""

    forms: list[list[int]]
    """Each term's forms, its leader first."""
    signals: Signals
    uses: Uses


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


def terms_of(found: Survey, options: Options) -> Terms:
    forms, size = found.forms, len(found.forms.keys)
    leader = leaders(found, synonym_keys(options))
    led = leader[found.mentions.concepts]
    mentions = found.mentions._replace(concepts=led, is_main=led == found.mentions.concepts)
    frequency = np.bincount(Uses.of(mentions).concepts, minlength=size)
    total = np.maximum(np.bincount(mentions.concepts, minlength=size), 1)
    nouns = np.bincount(mentions.concepts, mentions.is_noun, size) / total
    # Boilerplate repeats the words around a term too.
    in_context = found.surroundings + mentions.concepts.astype(np.uint64)
    variety = np.bincount(mentions.concepts[group(in_context).firsts], minlength=size)
    blocked = {phrase_key(phrase, options.main_language) for phrase in options.blocked}
    is_term = forms.is_candidate & (variety >= FEWEST_DOCUMENTS) & (nouns >= 0.15)
    is_term &= (frequency >= FEWEST_DOCUMENTS) & (frequency <= LARGEST_SHARE * found.documents)
    is_word = [len(k) > 1 and k not in blocked and any(map(str.isalpha, k)) for k in forms.keys]
    is_term &= np.array(is_word, np.bool_)

    numbers, kept = is_term.cumsum() - 1, is_term[mentions.concepts]
    mentions = mentions._replace(concepts=numbers[mentions.concepts]).only(kept)
    members = defaultdict(list)
    for form in np.argsort(
        -np.bincount(found.mentions.concepts, minlength=size), kind="stable"
    ).tolist():
        if leader[form] != form and forms.keys[form] and forms.keys[form] not in blocked:
            members[leader[form]].append(form)
    leading = is_term.nonzero()[0].tolist()
    uses = Uses.of(mentions)
    are_keyphrases = np.isin(_pairs(uses), _pairs(mentions)[found.is_keyphrase[kept]])
    bound = np.maximum(
        *(
            commonest_share(mentions.concepts, each[kept], len(leading))
            for each in (found.before, found.after)
        )
    )

    def followed_by(tags: str) -> Floats:
        is_followed = among(tags).take(found.following[kept])
        shares: Floats = np.bincount(mentions.concepts, is_followed) / (total[is_term] + 3)
        return shares

    words = np.array([forms.keys[form].count(" ") + 1 for form in leading])
    signals = corpus_signals(uses, are_keyphrases, found.documents, len(leading)) | {
        "bound to one neighbour": bound,
        "likeness of its documents": cohesion(uses, found.documents, len(leading)),
        # As in "characterization of", beside "cancer patients".
        "followed by a link word": followed_by("O"),
        "followed by a noun": followed_by("NP"),
        "in repeated surroundings": 1 - (variety / total)[is_term],
        "one word": words == 1,
        "one word, rare in the language": (words == 1) * (forms.rarity[is_term] - 5),
        "plural": np.array([forms.spellings[f].lower()[-1] != forms.keys[f][-1] for f in leading]),
        "letters": np.log([len(forms.keys[form]) / 8 for form in leading]),
        "three words or more": words > 2,
        "has capitals": np.array([not forms.spellings[form].islower() for form in leading]),
    }
    return Terms([[form, *members[form]] for form in leading], with_breadth(signals), uses)


def _pairs(found: Uses | Mentions) -> Ints:
    """One number for each entry's document and concept."""
    return found.documents.astype(np.int64) << 32 | found.concepts


def with_breadth(signals: Signals) -> Signals:
    """Add what tells a narrow collection's main subjects, such as "bread", from filler words."""
    breadth = np.maximum(signals["share of documents"] - np.log(BROAD_SHARE) - 5, 0)
    telling = (
        "one word, rare in the language",
        "stands whole",
        "in titles",
        "likeness of its documents",
    )
    return {**signals, "broad": breadth, **{f"broad, {k}": breadth * signals[k] for k in telling}}


def corpus_signals(uses: Uses, are_keyphrases: Bools, documents: int, size: int) -> Signals:
    frequency = np.bincount(uses.concepts, minlength=size)

    def share(values: Floats | Bools) -> Floats:
        """Each term's mean, drawn towards the corpus's so that a rare term cannot be extreme."""
        mean = values.sum() / max(len(values), 1)
        shares: Floats = (np.bincount(uses.concepts, values, size) + 3 * mean) / (frequency + 3)
        return shares

    def lift(mask: Bools) -> Floats:
        lifts: Floats = np.log((share(mask) + 1e-9) / (mask.sum() / max(len(mask), 1) + 1e-9))
        return lifts.clip(LOWEST_LIFT)

    common = np.log(frequency / documents) + 5
    return {
        "share of documents": common,
        "the same, squared": common**2,
        "repeated in a document": lift(uses.counts > 1),
        "repeated often": lift(uses.counts > 3),
        "in titles": lift(uses.in_title),
        "early in the text": lift(uses.first < 0.15 * uses.lengths),
        "among the best keyphrases": lift(are_keyphrases),
        "stands whole": share(uses.wholes),
        "tagged as a noun phrase": share(uses.nouns),
        "inside other terms": share(uses.enclosed),
        "written as its first variant": share(uses.mains),
        "mentions beside the most mentioned": share(
            use_signals(uses)["mentions beside the most mentioned"]
        ),
    }


def cohesion(uses: Uses, documents: int, size: int) -> Floats:
    """How alike each term's documents are in their other terms, beside any two documents.

    Those that say "pregnancy" share a subject, and those that say "investigation" do not.
    """
    frequency = np.bincount(uses.concepts, minlength=size)
    weights = np.log(documents / frequency)[uses.concepts]
    weights /= np.sqrt(np.bincount(uses.documents, weights**2))[uses.documents]
    places = uses.documents, uses.concepts
    vectors, members = (csr_array((w, places), (documents, size)) for w in (weights, weights > 0))
    # The square of a sum of unit vectors is their number, and the cosines of all their pairs.
    sums = members.T.astype(np.float32) @ vectors
    own = sums.diagonal() ** 2 - np.bincount(uses.concepts, weights**2, size)
    pairs = (sums * sums).sum(1) - frequency - own
    usual = max(((vectors.sum(0) ** 2).sum() - documents) / documents**2, 1e-6)
    lifts: Floats = np.log((pairs.clip(0) / usual + 20) / (frequency * (frequency - 1) + 20) + 0.3)
    return lifts


def commonest_share(terms: Ints, neighbours: Hashes, size: int) -> Floats:
    """For each term, the share of its mentions that have its commonest neighbour."""
    firsts, pairs = group(neighbours + terms.astype(np.uint64))
    most = np.zeros(size, np.intp)
    np.maximum.at(most, terms[firsts], np.bincount(pairs) * (neighbours[firsts] != 0))
    return most / (np.bincount(terms, minlength=size) + 1)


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
    scores = odds[uses.concepts] + weigh("use", use_signals(uses)) + title_priority(uses)
    scores[~is_known[uses.concepts]] = -np.inf
    # A term that no document gets is left out, and so is one that a single document of many gets.
    threshold, is_assigned = assigned(uses.documents, scores, int(TOPICS_EACH * documents))
    counts = np.bincount(uses.concepts[is_assigned], minlength=size)
    worths = np.rint((odds - threshold) * WORTH_PER_UNIT + NEUTRAL_WORTH).clip(0).astype(np.intp)
    return worths, counts * (counts >= (2 if documents > SMALL_CORPUS else 1))


def assigned(documents: Ints, scores: Floats, total: int) -> tuple[float, Bools]:
    """The threshold at which about `total` uses become topics, and a mask of those uses."""
    best = np.full(documents.max() + 1, -np.inf)
    np.maximum.at(best, documents, scores)
    is_best = np.isfinite(scores) & (scores == best[documents])
    others, room = np.sort(scores[~is_best])[::-1], max(total - int(is_best.sum()), 0)
    threshold = float(np.clip(others[room] if room < len(others) else -np.inf, *THRESHOLDS))
    return threshold, is_best | (scores > threshold)
