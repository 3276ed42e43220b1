import numpy as np
import pytest

from domainmt.compute.ranks import Ranks


@pytest.mark.parametrize("size", [1, 2, 3, 8])
@pytest.mark.parametrize("count", [1, 2, 5])
def test_ranks_share_every_row_of_an_update_once_and_evenly(size, count):
    batches = np.split(np.arange(6 * count), count)
    shares = [Ranks(rank, size).share(batches) for rank in range(size)]
    rows = [[row for batch in share for row in batch] for share in shares]

    assert sorted(row for own in rows for row in own) == list(range(6 * count))
    assert all(len(batch) for share in shares for batch in share)
    assert max(map(len, rows)) <= count * -(-6 // size)
