import pytest

from domainmt.training.budget import for_share
from domainmt.training.recipe import Recipe


@pytest.mark.parametrize(
    ("updates", "total", "most", "factor"),
    [(90, 90, 2, 1), (40, 90, 2, 1.5), (10, 90, 2, 2), (10, 90, 1, 1), (0, 90, 2, 2), (0, 0, 2, 1)],
)
def test_a_shorter_run_gets_a_higher_rate_up_to_a_limit(updates, total, most, factor):
    assert for_share(Recipe(rate=0.1), updates, total, most).rate == pytest.approx(0.1 * factor)
