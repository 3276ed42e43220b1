"""Systems compared on one text, overall and for each label."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from domainmt.corpus.pair import Pair
from domainmt.domains.units import number_units
from domainmt.evaluation.metrics import Scorer
from domainmt.evaluation.significance import Bootstrap, Estimates, estimate, holm

_MAX_LABELS = 50  # the commonest; a folder of small files can have thousands


@dataclass(frozen=True)
class Comparison:
    baseline: str
    overall: Estimates
    by_label: dict[str, Estimates]  # p-values are corrected for the number of labels
    signatures: dict[str, str]
    lines: int
    units: int  # documents, and lines that are in none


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
            _correct([estimates[system] for estimates in by_label.values()], metric)

    resampling = f"|bs:{bootstrap.resamples}|seed:{bootstrap.seed}|"
    signatures = {
        name: text.replace("|", resampling, 1) for name, text in scorer.signatures().items()
    }
    return Comparison(baseline, overall, by_label, signatures, len(pairs), int(units.max()) + 1)


def _correct(family: Sequence[dict], metric: str) -> None:
    tested = [scores for scores in family if scores[metric].p_value is not None]
    corrected = holm([scores[metric].p_value for scores in tested])
    for scores, p_value in zip(tested, corrected, strict=True):
        scores[metric] = replace(scores[metric], p_value=p_value)
