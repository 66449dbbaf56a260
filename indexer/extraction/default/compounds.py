"""Finding the compounds that a text writes in two ways: "data set" or "data-set", and "dataset"."""

import numpy as np

from indexer.core.arrays import find
from indexer.extraction.candidates import Spans
from indexer.text.hashes import closed_up, in_document
from indexer.text.tagged import Texts


def rarer_forms(texts: Texts, phrases: Spans) -> tuple[Spans, Spans]:
    """For each such compound, an occurrence of its rarer form, and one of its commoner form."""
    short = phrases.only(phrases.ends - phrases.starts <= 2)
    first = {name: texts.traits[name][short.starts] for name in ("hash", "size", "closed")}
    is_pair = short.ends - short.starts == 2
    is_open = is_pair | (first["hash"] != first["closed"])
    pairs = closed_up(first["hash"], first["size"], texts.traits["hash"][short.ends - 1])
    ids = in_document(texts.documents.take(short.starts), np.where(is_pair, pairs, first["closed"]))
    opened, closed = is_open.nonzero()[0], (~is_open).nonzero()[0]
    opened = opened[find(np.sort(ids[closed]), ids[opened])[0]]
    if not len(opened):
        return short.only(opened), short.only(opened)
    wanted, firsts, counts = np.unique(ids[opened], return_index=True, return_counts=True)
    closed = closed[find(wanted, ids[closed])[0]]
    _, closed_firsts, closed_counts = np.unique(ids[closed], return_index=True, return_counts=True)
    forms = opened[firsts], closed[closed_firsts]
    is_rarer = counts <= closed_counts
    return short.only(np.where(is_rarer, *forms)), short.only(np.where(~is_rarer, *forms))
