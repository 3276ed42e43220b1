"""How often a test calls two equally good systems different, beside sacreBLEU's paired bootstrap.

The WMT22 text is cut into documents of uneven length. Two of its nine systems trade the documents
that bring their BLEU on the whole text level. A trial then draws a test set from those documents.
At p ≤ 0.05, a calibrated test marks 5% of the trials. Power is measured on two systems as they are.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from corpora import SHARED, require
from reporting import Figure, report
from threadpoolctl import threadpool_limits

from domainmt.evaluation.metrics import Scorer, scores_of
from domainmt.evaluation.significance import SIGNIFICANT, Bootstrap, Draws, resample

SIZES = ((5, 12), (6, 12), (10, 12), (30, 12), (100, 12), (300, 1))  # documents, and their lines
_PAIRS = 40

Both = np.ndarray  # BLEU's counts: (2 systems, documents, counts)


def measure(data: Path, trials: int) -> list[Figure]:
    folder, rng = data / "wmt22-en-de", np.random.default_rng(0)
    scorer = Scorer(_lines(folder / "reference.de"), "de")
    files = sorted(folder.glob("system-*.de"))
    systems = np.array([scorer.statistics(_lines(file))["bleu"] for file in files], float)
    figures = []
    for size, length in SIZES:
        starts = np.flatnonzero(rng.random(scorer.lines) < 1 / length)
        documents = np.add.reduceat(systems, starts, 1)
        pairs = [documents[rng.choice(len(systems), 2, replace=False)] for _ in range(_PAIRS)]
        level = [_levelled(both, rng) for both in pairs]
        ours, theirs, missed = 100 * np.mean([*_trials(level, size, trials, rng)], 0)
        power = 100 * np.mean([*_trials(pairs, size, trials // 4, rng)], 0)
        name = f"{size} {'documents' if length > 1 else 'lines'}, %"
        # Two standard errors of the simulation are allowed for.
        target = 100 * (1 - SIGNIFICANT - 2 * np.sqrt(SIGNIFICANT * (1 - SIGNIFICANT) / trials))
        figures += [
            Figure(f"{name} with no false alarm", 100 - ours, float(target)),
            Figure(f"{name} false alarms", ours),
            Figure(f"{name} false alarms by sacreBLEU's test", theirs),
            Figure(f"{name} of the gain's intervals that hold the truth", 100 - missed),
            Figure(f"{name} of real differences found", power[0]),
            Figure(f"{name} of real differences found by sacreBLEU's test", power[1]),
        ]
    return figures


def _levelled(both: Both, rng: np.random.Generator) -> Both:
    """Of many random trades, the one that leaves the least gap."""
    trades = rng.random((2000, both.shape[1])) < 0.5
    moved, (first, second) = trades @ (both[1] - both[0]), both.sum(1)
    gaps = scores_of("bleu", first + moved) - scores_of("bleu", second - moved)
    return np.where(trades[np.abs(gaps).argmin(), :, None], both[::-1], both)


def _trials(
    pairs: list[Both], size: int, trials: int, rng: np.random.Generator
) -> Iterator[tuple[bool, bool, bool]]:
    """Whether a difference is marked by our test, by sacreBLEU's, and by our interval."""
    for trial in range(trials):
        both = pairs[trial % len(pairs)]
        sample = both[:, rng.integers(both.shape[1], size=size)]
        tables = {number: {"bleu": counts} for number, counts in enumerate(sample)}
        sums = resample(tables, np.arange(size), Bootstrap(seed=trial))
        draws = Draws.of(sums[0]["bleu"], sums[1]["bleu"])
        found = draws.estimate()
        yield (
            found.significant,
            _paired_bootstrap(draws.gains) <= SIGNIFICANT,
            not found.gain_low <= 0 <= found.gain_high,
        )


def _paired_bootstrap(gains: np.ndarray) -> float:
    """The p-value as sacreBLEU defines it, on our resamples: it cannot draw whole documents."""
    observed, resampled = abs(gains[0]), np.abs(gains[1:])
    return (np.sum(resampled - resampled.mean() >= observed) + 1) / len(gains)


def _lines(file: Path) -> list[str]:
    return file.read_text(encoding="utf-8").removesuffix("\n").split("\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=SHARED)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--json", action="store_true")
    given = parser.parse_args()
    with threadpool_limits(1):
        report(measure(require(given.data), given.trials), given.json)
