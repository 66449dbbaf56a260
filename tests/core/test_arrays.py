"""The batch operations, against the obvious loops."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.core import arrays
from indexer.text.hashes import SpanHasher, hash_keys
from indexer.text.keys import finish

seeded = settings()


@seeded
@given(st.lists(st.integers(0, 5)))
def test_groups_are_numbered_as_they_first_appear(values):
    seen = list(dict.fromkeys(values))
    firsts, numbers = arrays.group(np.array(values, np.intp))
    assert firsts.tolist() == [values.index(each) for each in seen]
    assert numbers.tolist() == [seen.index(each) for each in values]


@seeded
@given(st.lists(st.tuples(st.sampled_from([0, 1, 1023]), st.floats(width=32, allow_nan=False))))
def test_best_first_is_a_stable_sort(pairs):
    groups, scores = np.array(pairs).reshape(-1, 2).T
    order = arrays.best_first(groups.astype(np.intp), scores + 0.0)
    assert order.tolist() == np.lexsort((-scores, groups)).tolist()


@seeded
@given(
    st.lists(
        st.sampled_from(["a", "b", "ab", "a b", "'s", "l'", "'", "é", "機", "械", "機械"]),
        min_size=1,
        max_size=6,
    )
)
def test_a_spans_hash_is_that_of_its_words_joined(words):
    starts, ends = np.triu_indices(len(words) + 1)
    joined = [finish(" ".join(words[start:end])) for start, end in zip(starts, ends, strict=True)]
    hashes = SpanHasher(*hash_keys(words))(starts, ends).tolist()
    assert hashes == hash_keys(joined)[0].tolist()
    assert len(set(hashes)) == len(set(joined))
