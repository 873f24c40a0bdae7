import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from coref_cnn.common.arrays import by_key, previous_equal

keys = st.lists(st.sampled_from([0, 1, 7, 2**63, 2**64 - 1]), max_size=20)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(keys)
def test_by_key_is_a_stable_sort_with_numpy_s_groups(keys):
    order, sizes, place = by_key(np.array(keys, dtype=np.uint64))
    _, inverse, counts = np.unique(np.array(keys, dtype=np.uint64), return_inverse=True, return_counts=True)
    assert order.tolist() == sorted(range(len(keys)), key=keys.__getitem__)
    assert (sizes.tolist(), place.tolist()) == (counts.tolist(), inverse.tolist())


@settings(derandomize=True, max_examples=50, deadline=None)
@given(keys)
def test_previous_equal_finds_the_nearest(keys):
    expected = [max((place for place in range(at) if keys[place] == key), default=-1) for at, key in enumerate(keys)]
    assert previous_equal(np.array(keys, dtype=np.uint64)).tolist() == expected
