"""Systems compared on one text, overall and for each label."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from domainmt.evaluation.counting import Counted, count
from domainmt.evaluation.diagnostics import Diagnostic
from domainmt.evaluation.significance import (
    Bootstrap,
    Estimate,
    Estimates,
    estimate,
    estimate_groups,
)
from domainmt.storage import read_metadata, write_metadata
from domainmt.text.pair import Pair

_FORMAT = 3


@dataclass(frozen=True)
class Comparison:
    baseline: str
    overall: Estimates
    by_label: dict[str, Estimates]  # p-values are corrected for the number of labels
    signatures: dict[str, str]
    lines: int
    units: int  # documents, and lines that are in none
    warnings: tuple[Diagnostic, ...] = ()
    near_duplicates: tuple[int, ...] = ()  # the lines that train has too, give or take a word
    without_near_duplicates: Estimates | None = None  # if they were sought, and other lines remain

    def figures(self) -> dict[str, Any]:
        """The scores and p-values by system, as a run's metrics have them."""
        metrics: dict[str, Any] = {
            system: _figures(scores) for system, scores in self.overall.items()
        }
        for system, scores in (self.without_near_duplicates or {}).items():
            metrics[system]["without_near_duplicates"] = _figures(scores)
        for label, estimates in self.by_label.items():
            for system, scores in estimates.items():
                metrics[system].setdefault("labels", {})[label] = _figures(scores)
        return metrics

    def save(self, file: Path) -> None:
        write_metadata(file, _FORMAT, asdict(self))

    @classmethod
    def load(cls, file: Path) -> Self:
        from pydantic import TypeAdapter  # absent from bare GPU hosts

        return TypeAdapter(cls).validate_python(read_metadata(file, _FORMAT))


def compare(
    pairs: Iterable[Pair],
    outputs: Mapping[str, Iterable[str]],
    baseline: str,
    language: str | None = None,
    bootstrap: Bootstrap = Bootstrap(),  # noqa: B008
) -> Comparison:
    """Test each system's outputs against the baseline's, resampling whole documents."""
    return compare_counted(count(pairs, outputs, language), baseline, bootstrap)


def compare_counted(
    counted: Counted, baseline: str, bootstrap: Bootstrap, near: np.ndarray | None = None
) -> Comparison:
    """`near` says of each line whether it has a near-duplicate in the training text."""
    systems, units = counted.systems, counted.units
    resampling = f"|ar:{bootstrap.resamples}|bs:{bootstrap.resamples}|seed:{bootstrap.seed}|"
    found = Comparison(
        baseline,
        estimate(systems, baseline, units, bootstrap),
        estimate_groups(systems, baseline, units, counted.domains(), bootstrap),
        {metric: own.replace("|", resampling, 1) for metric, own in counted.signatures.items()},
        len(units),
        int(units.max()) + 1,
    )
    if near is None:
        return found
    rest = None if near.all() else estimate(systems, baseline, np.where(near, -1, units), bootstrap)
    lines = tuple(np.flatnonzero(near).tolist())
    return replace(found, near_duplicates=lines, without_near_duplicates=rest)


def _figures(scores: dict[str, Estimate]) -> dict[str, float]:
    figures = {metric: round(estimate.score, 2) for metric, estimate in scores.items()}
    return figures | {
        f"{metric}_p": round(estimate.p_value, 4)
        for metric, estimate in scores.items()
        if estimate.p_value is not None
    }
