import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.changes import intervals
from indexer.changes.feed import Shard
from indexer.core.errors import IndexerError
from indexer.enrichment.progress import Progress

seeded = settings()
interval = st.tuples(st.integers(-1, 60), st.integers(0, 9)).map(lambda s: (s[0], s[0] + s[1]))
many = st.lists(interval, max_size=12)


def numbers(each):
    return {n for after, until in each for n in range(after + 1, until + 1)}


@seeded
@given(many)
def test_a_union_holds_the_same_numbers_in_the_fewest_spans(given):
    merged = intervals.union(given)
    assert numbers(merged) == numbers(given)
    assert intervals.width(merged) == len(numbers(given))
    assert all(left[1] < right[0] for left, right in itertools.pairwise(merged))


@seeded
@given(interval, many)
def test_gaps_are_the_difference(within, covered):
    assert numbers(intervals.gaps(within, covered)) == numbers([within]) - numbers(covered)


@seeded
@given(many, st.integers(1, 20))
def test_bridging_drops_nothing_and_joins_only_up_to_the_limit(given, limit):
    joined = list(intervals.bridged(given, limit))
    assert numbers(joined) >= numbers(given)
    assert joined == sorted(joined, reverse=True)
    assert all(each in intervals.union(given) or each[1] - each[0] <= limit for each in joined)


@seeded
@given(st.lists(many, max_size=4))
def test_progress_survives_storage_whatever_the_order_of_receipts(receipts):
    progress = Progress("epoch")
    for done in receipts:
        progress.add(Progress("epoch", {"0:h": done}))
        progress = Progress.loads(progress.dumps(), "epoch")
    left = progress.left(Shard(0, "h", checkpoint=50, highest=99, batch=9))
    assert numbers(left) == set(range(51)) - numbers(itertools.chain(*receipts))


def test_progress_counts_for_nothing_once_the_history_is_another():
    stored = Progress("epoch", {"0:h": [(-1, 40)]}).dumps()
    assert Progress.loads(stored, "epoch").left(Shard(0, "h", 40, 40, 9)) == []
    assert Progress.loads(stored, "later").left(Shard(0, "h", 40, 40, 9)) == [(-1, 40)]
    assert Progress.loads(stored, "epoch").left(Shard(0, "restored", 40, 40, 9)) == [(-1, 40)]
    assert Progress.loads(stored, "epoch").left(Shard(0, "h", 30, 30, 9)) == [(-1, 30)]
    assert Progress.loads(stored[:-5], "epoch").left(Shard(0, "h", 40, 40, 9)) == [(-1, 40)]


def test_progress_of_a_later_release_is_refused():
    with pytest.raises(IndexerError, match="upgrade"):
        Progress.loads('{"format": 2}', "epoch")
