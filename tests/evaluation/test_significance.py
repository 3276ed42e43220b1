"""The test is two-sided, and marks chance differences no more often than it says."""

from itertools import product

import numpy as np
import pytest

from domainmt.evaluation.metrics import scores_of
from domainmt.evaluation.significance import Bootstrap, estimate


def bleu_counts(rng, lengths, skill):
    """A row for each document, by a system that suits some documents better than others."""
    totals = lengths[:, None] - np.arange(4)
    chances = (skill + rng.normal(0, 0.04, len(lengths)))[:, None] ** np.arange(1, 5)
    return np.column_stack([lengths, lengths, rng.binomial(totals, chances), totals])


def trial(seed, documents, skills=(0.7, 0.7)):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(20, 400, documents)
    return [bleu_counts(rng, lengths, skill) for skill in skills]


def gain(own, rival, bootstrap):
    systems = {"own": {"bleu": own}, "rival": {"bleu": rival}}
    return estimate(systems, "rival", np.arange(len(own)), bootstrap)["own"]["bleu"]


@pytest.mark.parametrize(("documents", "least"), [(5, 0), (6, 0.01), (10, 0.025), (50, 0.025)])
def test_one_chance_difference_in_twenty_is_marked(documents, least):
    found = [gain(*trial(seed, documents), Bootstrap(199, seed + 1)) for seed in range(400)]
    assert least <= np.mean([each.significant for each in found]) <= 0.07
    assert np.mean([each.gain_low < 0 < each.gain_high for each in found]) > 0.88


def test_a_real_difference_is_found_whichever_system_is_the_rival():
    better, worse = trial(0, 20, (0.74, 0.7))
    up, down = gain(better, worse, Bootstrap()), gain(worse, better, Bootstrap())
    assert (up.gain, up.p_value) == (-down.gain, down.p_value)
    assert up.gain > 0 and up.significant


def test_the_p_value_is_the_share_of_all_swaps_with_as_wide_a_gap():
    own, rival = trial(3, 8, (0.72, 0.7))
    swaps = np.array(list(product([False, True], repeat=8)))[:, :, None]
    first, second = np.where(swaps, rival, own).sum(1), np.where(swaps, own, rival).sum(1)
    gaps = np.abs(scores_of("bleu", first) - scores_of("bleu", second))
    exact = np.mean(gaps >= gaps[0])
    assert gain(own, rival, Bootstrap(20_000)).p_value == pytest.approx(exact, abs=0.01)
