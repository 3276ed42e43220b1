"""Choosing a robust setting for a domain, from dev scores that involve none of its text."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from domainmt.studies.robustness.design import PLAIN, UNTRAINED, Design, Options, Setting

# A setting's dev BLEU: a row for each training domain, and a column for each scored one.
DevScores = Callable[[Setting], np.ndarray]


def choose(options: Options, design: Design, dev_scores: DevScores, unseen: int) -> Setting:
    """First the weights, and then a copy penalty for them.

    Each step takes the best out-of-domain BLEU that keeps enough of plain fine-tuning's in-domain
    gain. The row and the column of domain number `unseen` are struck out first.
    """

    def means(setting: Setting) -> tuple[float, float]:
        others = np.delete(np.delete(dev_scores(setting), unseen, 0), unseen, 1)
        inside = np.eye(len(others), dtype=bool)
        return others[inside].mean(), others[~inside].mean()

    plain, untrained = means(PLAIN)[0], means(UNTRAINED)[0]
    floor = plain - (1 - design.keep) * max(0.0, plain - untrained)

    def best(settings: Iterable[Setting]) -> Setting:
        return max((s for s in settings if means(s)[0] >= floor), key=lambda s: means(s)[1])

    trainings = [PLAIN, replace(PLAIN, training="adapters")] if options.adapters else [PLAIN]
    shares: Sequence[float] = (1.0, *design.shares) if options.share else (1.0,)
    weights = best(replace(setting, share=share) for setting in trainings for share in shares)
    penalties: Sequence[float] = (1.0, *design.copy_penalties) if options.copy_penalty else (1.0,)
    return best(replace(weights, copy_penalty=penalty) for penalty in penalties)
