"""Score every system on dev and test, and test each against the rival."""

from typing import Any

from domainmt.corpus.table import read_table
from domainmt.evaluation.comparison import Comparison, compare
from domainmt.evaluation.significance import Estimate
from domainmt.report.tables import comparison_table
from domainmt.stages.context import Context, Metrics
from domainmt.stages.layout import COMPARISON, HELD_OUT, TRANSLATIONS, part_table
from domainmt.storage import atomic, write_text
from domainmt.translation.outputs import read_outputs


def run(context: Context) -> Metrics:
    params, comparisons = context.params, {}
    with atomic(COMPARISON) as folder:
        for part in HELD_OUT:
            pairs = list(read_table(part_table(part)))
            outputs: dict[str, list[str]] = {
                system: read_outputs(TRANSLATIONS / system / f"{part}.jsonl")
                for system in params.systems
            }
            found = compare(
                pairs, outputs, params.evaluate.against, params.languages.tgt, params.evaluate
            )
            found.save(folder / f"{part}.json")
            write_text(folder / f"{part}.txt", comparison_table(found) + "\n")
            comparisons[part] = found
    context.run.log_files(COMPARISON)
    scores = comparisons["test"].overall.items()
    context.write_plot(
        ("system", "bleu"), [(name, round(s["bleu"].score, 2)) for name, s in scores]
    )
    return {part: _metrics(comparison) for part, comparison in comparisons.items()}


def _metrics(comparison: Comparison) -> dict[str, Any]:
    metrics: dict[str, Any] = {
        system: _figures(scores) for system, scores in comparison.overall.items()
    }
    for label, estimates in comparison.by_label.items():
        for system, scores in estimates.items():
            metrics[system].setdefault("labels", {})[label] = _figures(scores)
    return metrics


def _figures(scores: dict[str, Estimate]) -> dict[str, float]:
    figures = {metric: round(estimate.score, 2) for metric, estimate in scores.items()}
    return figures | {
        f"{metric}_p": round(estimate.p_value, 4)
        for metric, estimate in scores.items()
        if estimate.p_value is not None
    }
