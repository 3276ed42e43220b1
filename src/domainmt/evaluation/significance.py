"""Intervals by the bootstrap, and p-values by a paired permutation test, both over whole units.

If two systems are equally good, it is chance which of them gave which translation of a unit. So
the test swaps their translations of a random half of the units, many times, and counts how often
the gap is as wide as the real one, either way. Unlike a bootstrap test, it needs no large sample.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

import numpy as np

from domainmt.evaluation.metrics import scores_of

SIGNIFICANT = 0.05
# With fewer units the resamples hardly differ. A p-value is at least 2 / 2 ** units.
MIN_UNITS = 5
_LINES, _DRAWS = 1024, 2**22  # held at once
_ROUNDING = 1e-9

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

    @property
    def significant(self) -> bool:
        return self.p_value is not None and self.p_value <= SIGNIFICANT


Estimates = dict[str, dict[str, Estimate]]  # by system, then by metric


@dataclass(frozen=True)
class Sums:
    """A system's counts for one metric, added up over units."""

    metric: str
    units: int
    whole: np.ndarray  # (counts,)
    resampled: np.ndarray  # (resamples, counts): of units drawn with replacement
    halves: np.ndarray  # (resamples, counts): of the units that a permutation swaps


@dataclass(frozen=True)
class Draws:
    """Each array has the real text's figure first, and then that of each resample."""

    units: int
    scores: np.ndarray
    gains: np.ndarray | None = None  # on a rival
    swapped_gains: np.ndarray | None = None  # after each permutation

    @classmethod
    def of(cls, own: Sums, rival: Sums | None) -> Self:
        def scores(whole: np.ndarray, drawn: np.ndarray) -> np.ndarray:
            return scores_of(own.metric, np.vstack([whole, drawn]))

        found = scores(own.whole, own.resampled)
        if rival is None:
            return cls(own.units, found)
        moved = rival.halves - own.halves
        swapped = scores(own.whole, own.whole + moved) - scores(rival.whole, rival.whole - moved)
        return cls(own.units, found, found - scores(rival.whole, rival.resampled), swapped)

    @classmethod
    def mean(cls, parts: Sequence[Self]) -> Self:
        """Of several texts. One with too few units to resample leaves only the real figure."""
        size = min(len(part.scores) for part in parts)

        def mean_of(arrays: Sequence[np.ndarray | None]) -> np.ndarray | None:
            present = [each[:size] for each in arrays if each is not None]
            return np.mean(present, 0) if present else None

        return cls(
            min(part.units for part in parts),
            np.mean([part.scores[:size] for part in parts], 0),
            mean_of([part.gains for part in parts]),
            mean_of([part.swapped_gains for part in parts]),
        )

    def estimate(self) -> Estimate:
        score = float(self.scores[0]), *_interval(self.scores[1:], self.units)
        if self.gains is None or self.swapped_gains is None:
            return Estimate(*score)
        gain, p_value = float(self.gains[0]), _p_value(self.swapped_gains)
        return Estimate(*score, gain, p_value, *_interval(self.gains[1:], self.units))


def estimate(
    systems: Mapping[str, Statistics], baseline: str, units: np.ndarray, bootstrap: Bootstrap
) -> Estimates:
    """Score every system on the same resamples of whole units. Lines of unit -1 are left out."""
    sums, found = resample(systems, units, bootstrap), {}
    for system, own in sums.items():
        rival = {} if system == baseline else sums[baseline]
        found[system] = {name: Draws.of(own[name], rival.get(name)).estimate() for name in own}
    return found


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
    systems: Mapping[Name, Statistics], units: np.ndarray, bootstrap: Bootstrap
) -> dict[Name, dict[str, Sums]]:
    """By system and metric. The same units and seed give the same draws."""
    lines = np.flatnonzero(units >= 0)
    distinct, numbers = np.unique(units[lines], return_inverse=True)
    tables = [table for statistics in systems.values() for table in statistics.values()]
    batches = []
    for weights in _weights(len(distinct), bootstrap):
        batch = np.zeros((len(weights), sum(table.shape[1] for table in tables)))
        for first in range(0, len(lines), _LINES):
            block = slice(first, first + _LINES)
            counts = np.hstack([table[lines[block]] for table in tables], dtype=np.float64)
            batch += weights.take(numbers[block], 1).astype(np.float64) @ counts
        batches.append(batch)
    ends = np.cumsum([table.shape[1] for table in tables])
    columns = iter(np.hsplit(np.vstack(batches), ends[:-1]))
    return {
        system: {
            metric: Sums(metric, len(distinct), rows[0], *np.vsplit(rows[1:], 2))
            for metric, rows in zip(statistics, columns, strict=False)
        }
        for system, statistics in systems.items()
    }


def _weights(units: int, bootstrap: Bootstrap) -> Iterator[np.ndarray]:
    """(draws, units), in batches: how often a unit counts in the real text, in each resample, and
    then in each half."""
    yield np.ones((1, units), np.uint8)
    rng, most = np.random.default_rng(bootstrap.seed), max(1, _DRAWS // max(units, _LINES))
    total = bootstrap.resamples if units >= MIN_UNITS else 0
    sizes = [min(most, total - first) for first in range(0, total, most)]
    for size in sizes:
        drawn = rng.integers(units, size=(size, units)) + units * np.arange(size)[:, None]
        yield np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
    for size in sizes:
        yield rng.random((size, units)) < 0.5


def _interval(resampled: np.ndarray, units: int) -> tuple[float | None, float | None]:
    """Percentiles, moved out by Student's t: with few units, resamples vary too little."""
    from scipy.special import ndtr, stdtrit

    if not len(resampled):
        return None, None
    share = ndtr(stdtrit(units - 1, SIGNIFICANT / 2) * np.sqrt(units / (units - 1)))
    ordered, tail = np.sort(resampled), round(share * len(resampled))
    return float(ordered[tail]), float(ordered[-1 - tail])


def _p_value(gains: np.ndarray) -> float | None:
    """The share of the gains, the real one among them, that are as far from zero as it is."""
    gaps = np.abs(gains)
    if len(gaps) == 1 and gaps[0] > _ROUNDING:
        return None
    return float(np.mean(gaps >= gaps[0] - _ROUNDING))


def correct_family(family: Sequence[Estimate]) -> list[Estimate]:
    """The estimates, with Holm's correction on the p-values of those that were tested."""
    p_values = iter(holm([each.p_value for each in family if each.p_value is not None]))
    return [
        each if each.p_value is None else replace(each, p_value=next(p_values)) for each in family
    ]


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction, which SciPy lacks: p-values that allow for the number of tests made."""
    corrected, floor = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(np.argsort(p_values, kind="stable")):
        floor = max(floor, min(1.0, (len(p_values) - rank) * p_values[index]))
        corrected[index] = floor
    return corrected
