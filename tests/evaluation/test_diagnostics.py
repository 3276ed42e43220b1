from dataclasses import replace

import numpy as np
import pytest

from domainmt.evaluation.comparison import Comparison, compare_counted
from domainmt.evaluation.counting import count
from domainmt.evaluation.diagnostics import Routes, diagnose
from domainmt.evaluation.significance import Bootstrap
from domainmt.evaluation.tables import comparison_table
from tests.evaluation.test_comparison import PAIRS, spoil

HOME = np.repeat([0, 1, 2], 40)  # clinic, shop, woods
TRAINED = {"clinic": [990, 5, 5], "shop": [5, 990, 5], "woods": [5, 5, 990]}


def concerns(experts=HOME, far=(), spoilt=(), trained=TRAINED, labels=True):
    pairs = [pair._replace(doc=None, label=pair.label if labels else None) for pair in PAIRS]
    counted = count(pairs, {"concat": spoil(0), "routed": spoil(0.5, spoilt)}, "de")
    strangeness = np.tile(np.linspace(0, 1, 40), 3)
    strangeness[list(far)] = 0.98
    by_label = {label: np.array(sizes) for label, sizes in trained.items()}
    routes = Routes(HOME, experts, strangeness, sum(by_label.values()), by_label)
    return counted, diagnose(counted, "routed", routes, "concat", Bootstrap(100))


def kinds(**case):
    return [(each.domain, each.kind) for each in concerns(**case)[1]]


def test_sound_routing_brings_no_warning():
    assert kinds() == kinds(labels=False) == []


def test_a_domain_that_goes_to_anothers_expert():
    _, [found] = concerns(experts=np.repeat([0, 1, 2], [10, 70, 40]))
    assert (found.domain, found.kind) == ("clinic", "misrouted")
    assert "75% of its 40 test lines" in found.text
    assert "Expert 1 got 30, and 0.5% of its training text" in found.text


def test_a_small_domain_is_at_home_in_a_large_expert():
    trained = {**TRAINED, "clinic": [0, 20, 0]}
    assert kinds(experts=np.maximum(HOME, 1), trained=trained) == []


@pytest.mark.parametrize(("labels", "domain"), [(True, "shop"), (False, "cluster 1")])
def test_strange_text_and_a_loss_are_found_with_labels_or_without(labels, domain):
    shop = range(40, 80)
    assert kinds(far=shop, labels=labels) == [(domain, "unfamiliar")]
    assert kinds(far=shop, labels=labels, experts=np.where(HOME == 1, -1, HOME)) == []
    assert kinds(spoilt=shop, labels=labels) == [(domain, "worse")]


def test_warnings_are_stored_and_printed(tmp_path):
    counted, found = concerns(spoilt=range(40))
    comparison = compare_counted(counted, "concat", Bootstrap(100))
    replace(comparison, warnings=found).save(tmp_path / "test.json")
    last = comparison_table(Comparison.load(tmp_path / "test.json")).splitlines()[-1]
    assert last.startswith("Warning: routed, clinic: It scores ")
    assert "BLEU below concat, significantly" in last
