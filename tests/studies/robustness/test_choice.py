import numpy as np
import pytest

from domainmt.studies.robustness.choice import choose
from domainmt.studies.robustness.design import PLAIN, SYSTEMS, UNTRAINED, Design, Setting

DESIGN = Design(shares=(0.75, 0.5), copy_penalties=(1.2,))
BLEND, FAR = Setting(share=0.75), Setting(share=0.5)
MEANS = {  # in domain, and out of domain
    UNTRAINED: (20, 20),
    PLAIN: (30, 15),
    BLEND: (28.5, 17),
    FAR: (27.5, 19),  # keeps 75% of the gain
    Setting(share=0.75, copy_penalty=1.2): (28.1, 18),
}


def dev_scores(setting):
    inside, outside = MEANS.get(setting, (29, 14))
    return np.where(np.eye(4), inside, outside).astype(float)


@pytest.mark.parametrize(
    ("system", "expected"),
    [("blend", BLEND), ("copy", PLAIN), ("robust", Setting(share=0.75, copy_penalty=1.2))],
)
def test_the_best_out_of_domain_score_that_keeps_the_gain_wins(system, expected):
    assert choose(SYSTEMS[system], DESIGN, dev_scores, 0) == expected


def test_nothing_of_the_scored_domain_sways_the_choice():
    def swayed(setting):
        scores = dev_scores(setting)
        if setting == FAR:
            scores[2], scores[:, 2] = 99, 99
        return scores

    chosen = [choose(SYSTEMS["blend"], DESIGN, swayed, unseen) for unseen in range(4)]
    assert chosen == [FAR, FAR, BLEND, FAR]
