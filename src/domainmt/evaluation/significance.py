"""Bootstrap intervals and the paired bootstrap test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from domainmt.evaluation.metrics import Scorer

# With fewer units the resamples hardly differ, and any gap would look certain.
MIN_UNITS = 5

Statistics = Mapping[str, np.ndarray]  # by metric: (lines, counts)


@dataclass(frozen=True)
class Bootstrap:
    resamples: int = field(default=1000, metadata={"ge": 100})
    seed: int = field(default=12345, metadata={"ge": 0})


@dataclass(frozen=True)
class Estimate:
    """A score with its 95% interval, and its gain on the baseline with its p-value and interval."""

    score: float
    low: float | None = None
    high: float | None = None
    gain: float | None = None
    p_value: float | None = None
    gain_low: float | None = None
    gain_high: float | None = None


Estimates = dict[str, dict[str, Estimate]]  # by system, then by metric


def estimate(
    scorer: Scorer,
    systems: Mapping[str, Statistics],
    baseline: str,
    units: np.ndarray,
    bootstrap: Bootstrap,
) -> Estimates:
    """Score every system on the same resamples of whole units. Lines of unit -1 are left out."""
    lines = np.flatnonzero(units >= 0)
    _, numbers = np.unique(units[lines], return_inverse=True)
    count = int(numbers.max()) + 1
    membership = sparse.csr_array((np.ones(len(lines)), (numbers, lines)), (count, len(units)))
    weights = _draws(count, bootstrap)

    estimates: Estimates = {system: {} for system in systems}
    for metric in scorer.metrics:
        scores = {
            system: scorer.scores(metric, weights @ (membership @ statistics[metric]))
            for system, statistics in systems.items()
        }
        for system, own in scores.items():
            estimates[system][metric] = _estimate(
                own, None if system == baseline else scores[baseline]
            )
    return estimates


def _draws(count: int, bootstrap: Bootstrap) -> np.ndarray:
    """How often each unit is drawn: once in row 0, the real text, and then a row a resample."""
    rng = np.random.default_rng(bootstrap.seed)
    weights = np.ones((1 + (bootstrap.resamples if count >= MIN_UNITS else 0), count))
    for row in weights[1:]:
        row[:] = np.bincount(rng.choice(count, count), minlength=count)
    return weights


def _estimate(scores: np.ndarray, baseline: np.ndarray | None) -> Estimate:
    if baseline is None:
        return Estimate(float(scores[0]), *_interval(scores[1:]))
    gaps = scores - baseline
    p_value = _p_value(abs(gaps[0]), np.abs(gaps[1:]))
    return Estimate(
        float(scores[0]), *_interval(scores[1:]), float(gaps[0]), p_value, *_interval(gaps[1:])
    )


def _interval(resampled: np.ndarray) -> tuple[float | None, float | None]:
    if not len(resampled):
        return None, None
    ordered, tail = np.sort(resampled), len(resampled) // 40
    return float(ordered[tail]), float(ordered[-1 - tail])


def _p_value(observed: float, resampled: np.ndarray) -> float | None:
    """sacreBLEU's test, except that no difference is never called significant."""
    if observed < 1e-9:
        return 1.0
    if not len(resampled):
        return None
    return (int((resampled - resampled.mean() >= observed).sum()) + 1) / (len(resampled) + 1)


def correct_family(family: Sequence[Estimate]) -> list[Estimate]:
    """The estimates, with Holm's correction on the p-values of those that were tested."""
    p_values = iter(holm([each.p_value for each in family if each.p_value is not None]))
    return [
        each if each.p_value is None else replace(each, p_value=next(p_values)) for each in family
    ]


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction: p-values that allow for the number of tests made."""
    corrected, floor = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(np.argsort(p_values, kind="stable")):
        floor = max(floor, min(1.0, (len(p_values) - rank) * p_values[index]))
        corrected[index] = floor
    return corrected
