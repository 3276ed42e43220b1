"""Scores and gains as text."""

from domainmt.evaluation.comparison import Comparison
from domainmt.evaluation.significance import MIN_UNITS, Estimate, Estimates
from domainmt.text.terminal import printable, table


def comparison_table(comparison: Comparison) -> str:
    parts = [_scores_table(comparison.overall)]
    if comparison.near_duplicates:
        parts.append(near_duplicates_note(comparison))
        if comparison.without_near_duplicates:
            parts.append(_scores_table(comparison.without_near_duplicates))
    if comparison.by_label:
        by_label = [
            (label, *(_marked(scores["bleu"]) for scores in estimates.values()))
            for label, estimates in comparison.by_label.items()
        ]
        parts.append(table(("BLEU by label", *comparison.overall), by_label))
    parts.append(_notes(comparison))
    if comparison.warnings:
        parts.append("\n".join(printable(f"Warning: {each}") for each in comparison.warnings))
    return "\n\n".join(parts)


def near_duplicates_note(comparison: Comparison) -> str:
    near, lines = len(comparison.near_duplicates), comparison.lines
    if near == lines:
        return "Every line has a near-duplicate in the training text, so the scores flatter."
    return f"Without near-duplicates of the training text ({near:,} of the {lines:,} lines)"


def difference(estimate: Estimate) -> str:
    """A gain in words, such as `+0.70 BLEU (p = 0.040)`."""
    certainty = (
        "too little text to test" if estimate.p_value is None else f"p = {estimate.p_value:.3f}"
    )
    return f"{estimate.gain:+.2f} BLEU ({certainty})"


def interval(estimate: Estimate) -> str:
    return "" if estimate.low is None else f"[{estimate.low:.1f}, {estimate.high:.1f}]"


def mark(estimate: Estimate) -> str:
    """* for better and † for worse at p ≤ 0.05, doubled at 0.01."""
    if estimate.p_value is None or estimate.gain is None or not estimate.significant:
        return ""
    return ("*" if estimate.gain > 0 else "†") * (2 if estimate.p_value <= 0.01 else 1)


def _scores_table(estimates: Estimates) -> str:
    header = ("system", "BLEU [95%]", "gain", "p", "chrF [95%]", "gain", "p")
    rows = [(name, *_cells(own["bleu"]), *_cells(own["chrf"])) for name, own in estimates.items()]
    return table(header, rows)


def _cells(estimate: Estimate) -> tuple[str, str, str]:
    gain = "" if estimate.gain is None else f"{estimate.gain:+.2f}"
    p_value = "" if estimate.p_value is None else f"{estimate.p_value:.3f}{_spaced(estimate)}"
    return f"{estimate.score:5.2f} {interval(estimate)}".rstrip(), gain, p_value


def _marked(estimate: Estimate) -> str:
    return f"{estimate.score:5.2f}{_spaced(estimate)}"


def _spaced(estimate: Estimate) -> str:
    return f" {mark(estimate)}".rstrip()


def _notes(comparison: Comparison) -> str:
    lines, units = comparison.lines, comparison.units
    size = f"{lines:,} lines" + (f", tested as {units:,} documents" if units < lines else "")
    notes = [f"Against {comparison.baseline}, on {size}."]
    if units < MIN_UNITS:
        notes.append(f"Intervals and tests need at least {MIN_UNITS}.")
    else:
        corrected = ", corrected for the number of labels by Holm's method" * bool(
            comparison.by_label
        )
        notes.append(f"* better, † worse at p ≤ 0.05; doubled at 0.01{corrected}.")
    signatures = comparison.signatures
    return "\n".join([*notes, f"BLEU {signatures['bleu']}", f"chrF {signatures['chrf']}"])
