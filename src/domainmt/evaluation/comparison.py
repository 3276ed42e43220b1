"""Systems compared on one text, overall and for each label."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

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

_FORMAT = 2


@dataclass(frozen=True)
class Comparison:
    baseline: str
    overall: Estimates
    by_label: dict[str, Estimates]  # p-values are corrected for the number of labels
    signatures: dict[str, str]
    lines: int
    units: int  # documents, and lines that are in none
    warnings: Sequence[Diagnostic] = ()

    def save(self, file: Path) -> None:
        write_metadata(file, _FORMAT, asdict(self))

    @classmethod
    def load(cls, file: Path) -> Self:
        def estimates(stored: dict) -> Estimates:
            return {
                name: {key: Estimate(**e) for key, e in own.items()} for name, own in stored.items()
            }

        fields = read_metadata(file, _FORMAT)
        fields["overall"] = estimates(fields["overall"])
        fields["by_label"] = {label: estimates(own) for label, own in fields["by_label"].items()}
        fields["warnings"] = tuple(Diagnostic(**each) for each in fields["warnings"])
        return cls(**fields)


def compare(
    pairs: Iterable[Pair],
    outputs: Mapping[str, Iterable[str]],
    baseline: str,
    language: str | None = None,
    bootstrap: Bootstrap = Bootstrap(),  # noqa: B008
) -> Comparison:
    """Test each system's outputs against the baseline's, resampling whole documents."""
    return compare_counted(count(pairs, outputs, language), baseline, bootstrap)


def compare_counted(counted: Counted, baseline: str, bootstrap: Bootstrap) -> Comparison:
    systems, units = counted.systems, counted.units
    resampling = f"|ar:{bootstrap.resamples}|bs:{bootstrap.resamples}|seed:{bootstrap.seed}|"
    return Comparison(
        baseline,
        estimate(systems, baseline, units, bootstrap),
        estimate_groups(systems, baseline, units, counted.domains(), bootstrap),
        {metric: own.replace("|", resampling, 1) for metric, own in counted.signatures.items()},
        len(units),
        int(units.max()) + 1,
    )
