import pytest

from domainmt.training.recipe import Recipe
from domainmt.training.schedules import learning_rate


@pytest.mark.parametrize(
    ("update", "rate"), [(1, 1.25e-7), (2000, 2.5e-4), (4000, 5e-4), (16000, 2.5e-4)]
)
def test_inverse_square_root_after_warm_up(update, rate):
    recipe = Recipe(schedule="inverse-sqrt", rate=5e-4, warmup=4000)
    assert learning_rate(recipe, update, 100_000, []) == pytest.approx(rate)


def test_linear_warms_up_for_a_share_and_never_reaches_zero():
    recipe = Recipe(schedule="linear", rate=4, warmup=0.4)
    assert [learning_rate(recipe, update, 5, []) for update in range(1, 6)] == [2, 4, 3, 2, 1]


@pytest.mark.parametrize(
    ("losses", "rate"),
    [([3, 3, 3], 8), ([3, 3, 3, 3], 4), ([3, 4, 4, 2, 4, 4], 8), ([3, 4, 4, 4, 4, 4, 4], 2)],
)
def test_plateau_halves_after_three_checks_without_a_gain(losses, rate):
    assert learning_rate(Recipe(schedule="plateau", rate=8, warmup=0), 9, 10, losses) == rate
