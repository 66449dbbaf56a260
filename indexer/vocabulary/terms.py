"""A corpus's possible topics, and the signals that tell a subject from a mere word."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from indexer.core.arrays import Bools, Floats, Hashes, Ints, group
from indexer.core.options import Options
from indexer.extraction.method import Signals
from indexer.text.keys import phrase_key, synonym_keys
from indexer.text.tags import among
from indexer.vocabulary.assignment import use_signals
from indexer.vocabulary.mentions import Mentions, Uses
from indexer.vocabulary.survey import Contexts, Forms, Survey
from indexer.vocabulary.variants import leaders

FEWEST_DOCUMENTS, LARGEST_SHARE = 3, 1 / 3
"""A term is in at least this many documents, and in at most this share of them."""
BROAD_SHARE = 0.05
"""A term that is in more than this share of the documents is broad."""
LEAST_NOUNS, LEAST_ALONE = 0.15, 0.05
"""At least these shares of a term's mentions are noun phrases, and whole ones."""
LOWEST_LIFT = -1.0
"""A phrase that texts say once each, such as "climate change", can still be a subject."""
PRIOR_USES = 3
"""A term's shares start from so many imagined uses, so that a rare term cannot be extreme."""


class Terms(NamedTuple):
    """The corpus's possible topics, numbered as `uses.concepts` is."""

    forms: list[list[int]]
    """Each term's forms, its leader first."""
    signals: Signals
    mentions: Mentions
    uses: Uses


def terms_of(found: Survey, options: Options) -> Terms:
    forms, size = found.forms, len(found.forms.keys)
    leader = leaders(found, synonym_keys(options))
    led = leader[found.mentions.concepts]
    mentions = found.mentions._replace(concepts=led, is_main=led == found.mentions.concepts)
    frequency = np.bincount(Uses.of(mentions).concepts, minlength=size)
    total = np.maximum(np.bincount(led, minlength=size), 1)
    # Boilerplate repeats the words around a term too.
    in_context = found.contexts.surroundings + led.astype(np.uint64)
    variety = np.bincount(led[group(in_context).firsts], minlength=size)
    blocked = {phrase_key(phrase, options.main_language) for phrase in options.blocked}
    is_term = forms.is_candidate & (variety >= FEWEST_DOCUMENTS)
    is_term &= np.bincount(led, mentions.is_noun, size) >= LEAST_NOUNS * total
    # A generic word does not vouch for a variant, as "procedure" would for "procedural".
    is_named = mentions.is_alone & ~found.contexts.is_generic
    is_term &= np.bincount(led, is_named, size) >= LEAST_ALONE * total
    is_term &= (frequency >= FEWEST_DOCUMENTS) & (frequency <= LARGEST_SHARE * found.documents)
    is_word = [len(k) > 1 and k not in blocked and any(map(str.isalpha, k)) for k in forms.keys]
    is_term &= np.array(is_word, np.bool_)

    members = defaultdict(list)
    counts = np.bincount(found.mentions.concepts, minlength=size)
    for form in np.argsort(-counts, kind="stable").tolist():
        if leader[form] != form and forms.keys[form] and forms.keys[form] not in blocked:
            members[leader[form]].append(form)
    leading, kept = is_term.nonzero()[0].tolist(), is_term[led]
    mentions = mentions._replace(concepts=(is_term.cumsum() - 1)[led]).only(kept)
    contexts, uses = Contexts._make(each[kept] for each in found.contexts), Uses.of(mentions)
    signals = {
        **usage_signals(uses, mentions, contexts, found.documents),
        **context_signals(mentions.concepts, contexts),
        "in repeated surroundings": 1 - (variety / total)[is_term],
        **form_signals(forms, leading),
    }
    return Terms(
        [[form, *members[form]] for form in leading], with_breadth(signals), mentions, uses
    )


def usage_signals(uses: Uses, mentions: Mentions, contexts: Contexts, documents: int) -> Signals:
    """How the documents that have a term use it."""
    frequency = np.bincount(uses.concepts)

    def share(values: Floats | Bools) -> Floats:
        mean = values.sum() / max(len(values), 1)
        sums = np.bincount(uses.concepts, values) + PRIOR_USES * mean
        shares: Floats = sums / (frequency + PRIOR_USES)
        return shares

    def lift(mask: Bools) -> Floats:
        lifts: Floats = np.log((share(mask) + 1e-9) / (mask.sum() / max(len(mask), 1) + 1e-9))
        return lifts.clip(LOWEST_LIFT)

    def with_a_mention(mask: Bools) -> Bools:
        return np.isin(_pairs(uses), _pairs(mentions)[mask])

    common = np.log(frequency / documents) + 5
    return {
        "share of documents": common,
        "the same, squared": common**2,
        "repeated in a document": lift(uses.counts > 1),
        "repeated often": lift(uses.counts > 3),
        "in titles": lift(uses.in_title),
        "whole in titles": lift(with_a_mention(mentions.in_title & mentions.is_alone)),
        "early in the text": lift(uses.first < 0.15 * uses.lengths),
        "among the best keyphrases": lift(with_a_mention(contexts.is_keyphrase)),
        "stands whole": share(uses.wholes),
        "tagged as a noun phrase": share(uses.nouns),
        "inside other terms": share(uses.enclosed),
        "written as its first variant": share(uses.mains),
        "mentions beside the most mentioned": share(
            use_signals(uses)["mentions beside the most mentioned"]
        ),
        "likeness of its documents": cohesion(uses, documents),
    }


def context_signals(terms: Ints, contexts: Contexts) -> Signals:
    """What stands beside a term's mentions, and how they are tagged."""

    def share(tags: NDArray[np.uint8], letters: str) -> Floats:
        counts = np.bincount(terms, among(letters).take(tags))
        return counts / (np.bincount(terms) + PRIOR_USES)

    return {
        "bound to one neighbour": np.maximum(
            commonest_share(terms, contexts.before), commonest_share(terms, contexts.after)
        ),
        # As in "characterization of", beside "cancer patients" and "ethics, law and religion".
        "followed by a link word": share(contexts.following, "O"),
        "followed by a noun": share(contexts.following, "NP"),
        "followed by a comma or a conjunction": share(contexts.following, ",K"),
        "tagged as an adjective": share(contexts.heads, "JW"),
        "tagged as a gerund": share(contexts.heads, "G"),
    }


def form_signals(forms: Forms, leading: list[int]) -> Signals:
    """How a term is written."""
    written = [(forms.keys[form], forms.spellings[form]) for form in leading]
    words = np.array([key.count(" ") + 1 for key, _ in written])
    return {
        "one word": words == 1,
        "one word, rare in the language": (words == 1) * (forms.rarity[leading] - 5),
        "three words or more": words > 2,
        "letters": np.log([len(key) / 8 for key, _ in written]),
        "plural": np.array([spelling.lower()[-1] != key[-1] for key, spelling in written]),
        "has capitals": np.array([not spelling.islower() for _, spelling in written]),
    }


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


def cohesion(uses: Uses, documents: int) -> Floats:
    """How alike each term's documents are in their other terms, beside any two documents.

    Those that say "pregnancy" share a subject, and those that say "investigation" do not.
    """
    frequency = np.bincount(uses.concepts)
    size = len(frequency)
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


def commonest_share(terms: Ints, neighbours: Hashes) -> Floats:
    """For each term, the share of its mentions that have its commonest neighbour."""
    firsts, pairs = group(neighbours + terms.astype(np.uint64))
    counts = np.bincount(terms)
    most = np.zeros_like(counts)
    np.maximum.at(most, terms[firsts], np.bincount(pairs) * (neighbours[firsts] != 0))
    return most / (counts + 1)


def _pairs(found: Uses | Mentions) -> Ints:
    """One number for each entry's document and concept."""
    return found.documents.astype(np.int64) << 32 | found.concepts
