"""How well estimates of quality foretell what the references show."""

from dataclasses import dataclass

import numpy as np

_FIFTHS = 5


@dataclass(frozen=True)
class Fifth:
    lines: int
    estimate: float  # the mean, like those below from 0 to 1
    chrf: float
    exact: float  # the share that equals its reference


def by_fifths(estimates: np.ndarray, chrf: np.ndarray, exact: np.ndarray) -> list[Fifth]:
    """The best by the estimate first."""
    parts = np.array_split(np.argsort(-estimates, kind="stable"), _FIFTHS)
    return [
        Fifth(len(rows), *(float(each[rows].mean()) for each in (estimates, chrf, exact)))
        for rows in parts
        if len(rows)
    ]


def rank_correlation(estimates: np.ndarray, chrf: np.ndarray) -> float | None:
    """Spearman's, unless one of the two never varies."""
    from scipy.stats import spearmanr

    varied = all(len(np.unique(each)) > 1 for each in (estimates, chrf))
    return float(spearmanr(estimates, chrf).statistic) if varied else None
