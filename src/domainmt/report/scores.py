"""Every system's scores on the test text, overall and by domain."""

from collections.abc import Mapping

from domainmt.evaluation.comparison import Comparison
from domainmt.evaluation.significance import MIN_UNITS, Estimate, Estimates
from domainmt.evaluation.systems import system_named
from domainmt.evaluation.tables import near_duplicates_note
from domainmt.report.charts import gain_axis
from domainmt.report.page import Section
from domainmt.report.sheets import Cell, Number, Sheet

_METRICS = {"bleu": "BLEU", "chrf": "chrF"}
_FIGURES = ("score", "low", "high", "gain", "gain_low", "gain_high", "p_value")


def scores_section(
    test: Comparison, dev: Comparison, labels: int, general: Comparison | None = None
) -> Section:
    """`labels` is how many the test text has."""
    sheets = {"systems": _overall(test, test.overall, "Test scores")}
    if test.near_duplicates and (rest := test.without_near_duplicates):
        sheets["systems-without-near-duplicates"] = _overall(test, rest, near_duplicates_note(test))
    if general:
        title = f"Scores on {general.lines:,} lines of general text"
        sheets["general"] = _overall(general, general.overall, title)
    if test.by_label:
        sheets |= {f"domains-{metric}": _by_label(test, metric, labels) for metric in _METRICS}
    # An untouched backbone is often so far behind that it would flatten the rest.
    trained = [s["bleu"] for name, s in test.overall.items() if system_named(name).on_baseline]
    values = {
        "test": test,
        "dev": dev,
        "axis": gain_axis(trained),
        "descriptions": {name: _describe(name) for name in test.overall},
        "near_duplicates": near_duplicates_note(test),
        "legend": _legend(test),
    }
    return Section("scores", "Scores", values, sheets)


def _describe(name: str) -> str:
    system = system_named(name)
    if system.memory:
        return _describe(name.removesuffix("-memory")) + ", with the memory"
    if system.paper:
        return _describe(name.removesuffix("-paper")) + ", as published"
    if system.parts == "cluster":
        encoder = ", by an outside encoder" if system.encoder == "outside" else ""
        return f"an expert for each cluster of {system.level}s{encoder}"
    return {
        "none": "one model for all the text" if system.on_baseline else "the untouched backbone",
        "one": "one model, trained as long as the experts",
        "label": "an expert for each known label",
        "chance": "an expert for each random part",
    }[system.parts]


def _overall(test: Comparison, estimates: Estimates, title: str) -> Sheet:
    header = ["System"]
    for name in _METRICS.values():
        header += [name, "Gain", "p"]
    rows: list[list[Cell]] = [
        [name, *(cell for metric in _METRICS for cell in _with_gain(scores[metric]))]
        for name, scores in estimates.items()
    ]
    records = _records({"": estimates}, tuple(_METRICS))
    return Sheet(f"{title}. {_legend(test)}", header, rows, records)


def _with_gain(found: Estimate) -> tuple[Estimate, Number, Number]:
    return found, Number(found.gain, "+.2f"), Number(found.p_value, ".3f")


def _by_label(test: Comparison, metric: str, labels: int) -> Sheet:
    """The longer of the two lists, systems or labels, runs down the page."""
    parts, systems = [*test.by_label.items(), ("All", test.overall)], list(test.overall)
    if len(systems) >= len(test.by_label):
        header = ["System", *(label for label, _ in parts)]
        rows: list[list[Cell]] = [
            [name, *(own[name][metric] for _, own in parts)] for name in systems
        ]
    else:
        header = ["Domain", *systems]
        rows = [[label, *(own[name][metric] for name in systems)] for label, own in parts]
    scored = len(test.by_label)
    scope = f", for the {scored} commonest of {labels:,}" if scored < labels else ""
    caption = f"Test {_METRICS[metric]} by domain{scope}. {_legend(test)}"
    if test.units >= MIN_UNITS:
        caption += " The domains' p-values are corrected by Holm's method."
        if any(own[test.baseline][metric].low is None for own in test.by_label.values()):
            caption += f" A domain with under {MIN_UNITS} documents has no interval or test."
    return Sheet(caption, header, rows, _records(test.by_label, (metric,)))


def _records(parts: Mapping[str, Estimates], metrics: tuple[str, ...]) -> Sheet:
    rows: list[list[Cell]] = [
        [name, label, metric, *(Number(getattr(scores[metric], key)) for key in _FIGURES)]
        for label, estimates in parts.items()
        for name, scores in estimates.items()
        for metric in metrics
    ]
    return Sheet("", ("system", "domain", "metric", *_FIGURES), rows)


def _legend(test: Comparison) -> str:
    if test.units < MIN_UNITS:
        return f"Gains are on {test.baseline}. There is too little text for intervals and tests."
    return (
        f"Brackets hold 95% intervals. * is better and † worse than {test.baseline} at p ≤ 0.05, "
        "doubled at 0.01."
    )
