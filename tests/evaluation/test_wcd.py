from math import log, sqrt

import numpy as np
import pytest

from domainmt.evaluation.wcd import Spread, wcd

TABLE = np.array([[0, 0], [2, 0], [0, 2], [-1, 0]], np.float32)
SUBWORDS = {"Dose": [1], "tablet": [1, 2], "order": [3], "fever": [2], "the": [1], "cart": [2]}


def pieces(words):
    return [SUBWORDS.get(word, [0]) for word in words]


def test_a_case_worked_out_on_paper():
    domains = {
        "clinic": ["the Dose Dose dose zzz zzz zzz zzz", "tablet, tablet; order order order fever"],
        "shop": ["the order cart"],
        "woods": ["the the fever 2024"],
    }
    found = wcd(domains, pieces, TABLE, n=3)

    # zzz has no vector, and every domain has "the". Then come Dose at 3 ln 3, tablet at 2 ln 3 and
    # order at 3 ln 1.5, which lie at 0°, 45° and 180°.
    own, shared = log(3), log(1.5)
    pairs = (1 - sqrt(0.5)) * own * own + 2 * own * shared + (1 + sqrt(0.5)) * own * shared
    assert found["clinic"] == Spread(pytest.approx(2 * pairs / 9), ["Dose", "tablet", "order"])
    assert found["shop"] == Spread(pytest.approx(2 * own * shared / 4), ["cart", "order"])
    assert found["woods"] == Spread(None, ["fever"])
