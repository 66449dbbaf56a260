"""Keeping the user's edits to a vocabulary while learning goes on around them."""

from collections.abc import Iterable, Sequence

from indexer.vocabulary.concepts import Concept, Vocabulary

STEADY_WORTH = 6
"""A topic keeps its worth unless learning moves it by more, as a change can rewrite documents."""


def with_edits(current: Vocabulary, edited: Vocabulary, exported: Vocabulary) -> Vocabulary:
    """Apply to `current` the changes that turned `exported` into `edited`.

    A row that was deleted is blocked, except for the variants that moved to another row.
    """
    before = {_identity(each): each for each in exported.concepts}
    rows = []
    for row in edited.concepts:
        same = before.get(_identity(row))
        rows.append(row._replace(edited=not same or same.edited))
    listed = {edited.key(variant) for row in rows for variant in row.variants}
    for old in exported.concepts:
        left = tuple(variant for variant in old.variants if edited.key(variant) not in listed)
        if left and left[0] == old.variants[0] and not old.is_pattern:
            rows.append(old._replace(variants=left, blocked=True, edited=True))
    # What has been learnt or edited since the export stays, unless the file speaks of it.
    since = [each for each in current.concepts if each.edited and _identity(each) not in before]
    edits = _around([row for row in rows if row.edited], since, edited)
    learnt = [each for each in (*current.concepts, *rows) if not each.edited]
    return Vocabulary(_around(edits, learnt, edited), edited.language)


def relearnt(earlier: Vocabulary, learnt: Vocabulary) -> Vocabulary:
    """The newly learnt topics with the earlier edits. A topic changes as little as it can."""
    known = {
        earlier.key(v): each for each in earlier.concepts if not each.edited for v in each.variants
    }
    steady = []
    for concept in learnt.concepts:
        if old := known.get(learnt.key(concept.variants[0])):
            variants = {learnt.key(each): each for each in (*concept.variants, *old.variants)}
            ordered = (*old.variants, *(v for v in variants.values() if v not in old.variants))
            worth = old.worth if abs(old.worth - concept.worth) <= STEADY_WORTH else concept.worth
            concept = old._replace(variants=ordered, worth=worth, documents=concept.documents)
        steady.append(concept)
    edits = [each for each in earlier.concepts if each.edited]
    return Vocabulary(_around(edits, steady, learnt), learnt.language)


def _around(
    fixed: Sequence[Concept], others: Iterable[Concept], keyed: Vocabulary
) -> tuple[Concept, ...]:
    """Add to `fixed` the other concepts, as far as their labels and variants are still free."""
    concepts = list(fixed)
    taken = {keyed.key(variant) for each in fixed for variant in each.variants}
    labels = {each.label.casefold() for each in fixed if not each.blocked}
    for concept in others:
        keys = [keyed.key(variant) for variant in concept.variants]
        if keys[0] not in taken and concept.label.casefold() not in labels:
            free = (v for v, key in zip(concept.variants, keys, strict=True) if key not in taken)
            concepts.append(concept._replace(variants=tuple(free)))
            taken.update(keys)
            labels.add(concept.label.casefold())
    return tuple(concepts)


def _identity(concept: Concept) -> Concept:
    """The parts of a concept that the user can change."""
    return concept._replace(documents=0, edited=False)
