import numpy as np
import pytest

from domainmt.report.vectors import StoredVectors


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_rows_are_those_of_the_array(tmp_path, dtype):
    vectors = np.random.default_rng(0).normal(size=(50, 7)).astype(dtype)
    np.save(tmp_path / "train.npy", vectors)
    stored = StoredVectors(tmp_path / "train.npy")

    assert len(stored) == 50
    for rows in (np.array([49, 0, 7, 7]), np.array([], int)):
        assert np.array_equal(stored[rows], vectors[rows])
