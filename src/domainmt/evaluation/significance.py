"""Bootstrap intervals and the paired bootstrap test."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from domainmt.evaluation.metrics import scores_of

# With fewer units the resamples hardly differ, and any gap would look certain.
MIN_UNITS = 5
_LINES, _RESAMPLES, _DRAWS = 1024, 500, 2**23  # held at once

Name = TypeVar("Name")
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
    systems: Mapping[str, Statistics], baseline: str, units: np.ndarray, bootstrap: Bootstrap
) -> Estimates:
    """Score every system on the same resamples of whole units. Lines of unit -1 are left out."""
    scores = resample(systems, units, bootstrap)
    return {
        system: {
            metric: summarise(found, None if system == baseline else scores[baseline][metric])
            for metric, found in own.items()
        }
        for system, own in scores.items()
    }


def estimate_groups(
    systems: Mapping[str, Statistics],
    baseline: str,
    units: np.ndarray,
    groups: Mapping[Name, np.ndarray],
    bootstrap: Bootstrap,
) -> dict[Name, Estimates]:
    """`estimate` on each group's lines, with p-values corrected for the number of groups."""
    found = {}
    for name, lines in groups.items():
        own = np.full(len(units), -1)
        own[lines] = units[lines]
        found[name] = estimate(systems, baseline, own, bootstrap)
    for system, statistics in systems.items():
        rows = [estimates[system] for estimates in found.values()]
        for metric in statistics:
            for row, each in zip(rows, correct_family([row[metric] for row in rows]), strict=True):
                row[metric] = each
    return found


def resample(
    systems: Mapping[str, Statistics], units: np.ndarray, bootstrap: Bootstrap
) -> dict[str, dict[str, np.ndarray]]:
    """By system and metric: the score of the real text, and then that of each resample."""
    lines = np.flatnonzero(units >= 0)
    _, numbers = np.unique(units[lines], return_inverse=True)
    tables = [table for statistics in systems.values() for table in statistics.values()]
    batches = []
    for weights in _draws(int(numbers.max()) + 1, bootstrap):
        batch = np.zeros((len(weights), sum(table.shape[1] for table in tables)))
        for first in range(0, len(lines), _LINES):
            block = slice(first, first + _LINES)
            counts = np.hstack([table[lines[block]] for table in tables], dtype=np.float64)
            batch += weights.take(numbers[block], 1).astype(np.float64) @ counts
        batches.append(batch)
    ends = np.cumsum([table.shape[1] for table in tables])
    sums = iter(np.hsplit(np.vstack(batches), ends[:-1]))
    return {
        system: {metric: scores_of(metric, next(sums)) for metric in statistics}
        for system, statistics in systems.items()
    }


def _draws(count: int, bootstrap: Bootstrap) -> Iterator[np.ndarray]:
    """(resamples, units), in batches: how often each unit is drawn. The real text comes first."""
    yield np.ones((1, count), np.uint8)
    rng, size = np.random.default_rng(bootstrap.seed), min(max(1, _DRAWS // count), _RESAMPLES)
    for first in range(0, bootstrap.resamples if count >= MIN_UNITS else 0, size):
        weights = np.empty((min(size, bootstrap.resamples - first), count), np.uint8)
        for row in weights:
            row[:] = np.bincount(rng.integers(count, size=count), minlength=count)
        yield weights


def summarise(scores: np.ndarray, baseline: np.ndarray | None) -> Estimate:
    """From what `resample` gives for a system, and for the baseline unless it is that."""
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
