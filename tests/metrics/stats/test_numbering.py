"""The quick ways of numbering keys give what NumPy's general ones do, for dense keys and for sparse."""

import numpy as np
import pytest

from metrics.stats.data import distinct, distinct_rows, positions

pytestmark = [
    pytest.mark.parametrize("size", [0, 1, 200]),
    pytest.mark.parametrize("span", [(0, 9), (-3, 9), (0, 2**40)]),
]


def test_distinct_keys_and_rows(size, span):
    rows = np.random.default_rng(size).integers(*span, size=(size, 3))
    for found, expected in [
        (distinct(rows[:, 0]), np.unique(rows[:, 0], return_inverse=True)),
        (distinct_rows(rows), np.unique(rows, axis=0, return_inverse=True)),
    ]:
        assert [x.tolist() for x in found] == [x.tolist() for x in expected]


def test_positions(size, span):
    rng = np.random.default_rng(size)
    keys = rng.integers(*span, size=size)
    among = rng.permutation(np.unique(np.r_[keys[::2], span[0]]))[: size and -1]
    places = {key: place for place, key in enumerate(among.tolist())}
    assert positions(among, keys).tolist() == [places.get(key, -1) for key in keys.tolist()]
