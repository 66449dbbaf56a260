import itertools

from hypothesis import given
from hypothesis import strategies as st

from indexer.core.batching import batched


@given(st.lists(st.integers(0, 30)), st.integers(1, 6), st.integers(1, 40))
def test_batches_keep_the_order_and_are_as_full_as_both_limits_allow(sizes, count, limit):
    batches = list(batched(sizes, max_count=count, max_size=limit, size_of=int))
    assert [size for batch in batches for size in batch] == sizes
    assert all(len(b) == 1 or (len(b) <= count and sum(b) <= limit) for b in batches)
    for batch, following in itertools.pairwise(batches):
        assert len(batch) == count or sum(batch) + following[0] > limit


def test_a_full_batch_does_not_wait_for_the_next_item():
    items = iter(range(5))
    assert next(batched(items, max_count=2)) == [0, 1]
    assert next(items) == 2
