from hypothesis import given
from hypothesis import strategies as st

from domainmt.compute.batches import by_length


@given(st.lists(st.integers(1, 50)), st.integers(1, 120))
def test_every_row_is_in_one_batch_within_the_limit(lengths, limit):
    batches = by_length(lengths, limit)
    assert sorted(row for batch in batches for row in batch) == list(range(len(lengths)))
    for batch in batches:
        assert len(batch) == 1 or len(batch) * max(lengths[row] for row in batch) <= limit


def test_like_lengths_go_together():
    assert [batch.tolist() for batch in by_length([9, 2, 10, 3, 2], 20)] == [[1, 4, 3], [0, 2]]
