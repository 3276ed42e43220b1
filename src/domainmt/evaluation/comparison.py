"""Systems compared on one text, overall and for each label."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np

from domainmt.corpus.pair import Pair
from domainmt.domains.units import number_units
from domainmt.evaluation.metrics import Scorer
from domainmt.evaluation.significance import (
    Bootstrap,
    Estimate,
    Estimates,
    correct_family,
    estimate,
)
from domainmt.storage import read_metadata, write_metadata

_FORMAT = 1
_MAX_LABELS = 50  # the commonest; a folder of small files can have thousands


@dataclass(frozen=True)
class Comparison:
    baseline: str
    overall: Estimates
    by_label: dict[str, Estimates]  # p-values are corrected for the number of labels
    signatures: dict[str, str]
    lines: int
    units: int  # documents, and lines that are in none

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
        return cls(**fields)


def compare(
    pairs: Sequence[Pair],
    outputs: Mapping[str, Sequence[str]],
    baseline: str,
    language: str | None = None,
    bootstrap: Bootstrap = Bootstrap(),  # noqa: B008
) -> Comparison:
    """Test each system's outputs against the baseline's, resampling whole documents."""
    scorer = Scorer([pair.tgt for pair in pairs], language)
    systems = {system: scorer.statistics(lines) for system, lines in outputs.items()}
    units = number_units((pair.doc for pair in pairs), "document")
    overall = estimate(scorer, systems, baseline, units, bootstrap)

    labels = np.array([pair.label or "" for pair in pairs], object)
    names, sizes = np.unique(labels[labels != ""], return_counts=True)
    scored = (
        sorted(names[np.argsort(-sizes, kind="stable")[:_MAX_LABELS]]) if len(names) > 1 else []
    )
    by_label = {
        label: estimate(scorer, systems, baseline, np.where(labels == label, units, -1), bootstrap)
        for label in scored
    }
    for system in systems:
        for metric in scorer.metrics:
            rows = [estimates[system] for estimates in by_label.values()]
            for row, found in zip(rows, correct_family([row[metric] for row in rows]), strict=True):
                row[metric] = found

    resampling = f"|bs:{bootstrap.resamples}|seed:{bootstrap.seed}|"
    signatures = {
        name: text.replace("|", resampling, 1) for name, text in scorer.signatures().items()
    }
    return Comparison(baseline, overall, by_label, signatures, len(pairs), int(units.max()) + 1)
