"""Did routing beat one model? The two are chosen on dev, and compared on test."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from domainmt.evaluation.comparison import Comparison
from domainmt.evaluation.counting import count
from domainmt.evaluation.metrics import scores_of
from domainmt.evaluation.significance import (
    MIN_UNITS,
    Bootstrap,
    Estimate,
    estimate,
    estimate_groups,
)
from domainmt.evaluation.systems import system_named
from domainmt.evaluation.tables import mark
from domainmt.report.page import Section
from domainmt.text.pair import Pair


@dataclass(frozen=True)
class Duel:
    """A routed system against a single model, on the test text."""

    routed: str
    single: str
    scores: Mapping[str, Mapping[str, Estimate]]  # by system and metric; gains are on `single`
    by_cluster: Mapping[int, Estimate]  # the routed system's BLEU; p-values are corrected
    line_chrf: Mapping[str, np.ndarray]  # by system
    units: int

    @property
    def bleu(self) -> Estimate:
        return self.scores[self.routed]["bleu"]


def best_on_dev(dev: Comparison, routing: str) -> str | None:
    """Of the systems that route so, the one with the best BLEU, or the longer trained of equals."""
    names = [name for name in dev.overall if system_named(name).routing == routing]
    return max(
        names,
        key=lambda name: (dev.overall[name]["bleu"].score, system_named(name).parts == "one"),
        default=None,
    )


def duel(
    routed: str,
    single: str,
    pairs: Iterable[Pair],
    outputs: Mapping[str, Iterable[str]],
    clusters: np.ndarray,
    language: str,
    bootstrap: Bootstrap,
) -> Duel:
    """`clusters` has the routed system's cluster for each pair."""
    counted = count(pairs, {name: outputs[name] for name in (routed, single)}, language)
    systems, units = counted.systems, counted.units
    scores = estimate(systems, single, units, bootstrap)

    groups = {number: np.flatnonzero(clusters == number) for number in np.unique(clusters).tolist()}
    estimates = estimate_groups(systems, single, units, groups, bootstrap)
    by_cluster = {number: own[routed]["bleu"] for number, own in estimates.items()}

    line_chrf = {name: scores_of("chrf", own["chrf"]) for name, own in systems.items()}
    return Duel(routed, single, scores, by_cluster, line_chrf, int(units.max()) + 1)


def sentence(bleu: Estimate) -> str:
    gain = bleu.gain or 0.0
    if abs(gain) < 0.005:
        return "Routing did not beat one model: the two have the same BLEU."
    gap = f"{abs(gain):.2f} BLEU"
    side = "ahead" if gain > 0 else "behind"
    if bleu.p_value is None:
        return f"Routing is {gap} {side}, on too little text to tell that from chance."
    p_value = "p < 0.001" if bleu.p_value < 0.001 else f"p = {bleu.p_value:.3f}"
    p_value = p_value.replace(" ", "\N{NO-BREAK SPACE}")
    if not mark(bleu):
        return (
            f"Routing did not beat one model: it is {gap} {side}, which may be chance ({p_value})."
        )
    outcome = "beat" if gain > 0 else "lost to"
    certainty = "on thin evidence" if _is_thin(bleu) else "a significant difference"
    return f"Routing {outcome} one model by {gap}, {certainty} ({p_value})."


def verdict_section(found: Duel | None, test: Comparison, k: int | None) -> Section:
    """`k` is the routed system's number of clusters."""
    if found:
        values = {"sentence": sentence(found.bleu), "caveats": _caveats(found, test, k)}
    else:
        missing = "routed system" if k is None else "single model"
        values = {"sentence": f"Routing was not tested: this run has no {missing}.", "caveats": []}
    return Section("verdict", "Verdict", {**values, "duel": found, "test": test, "k": k})


def _is_thin(bleu: Estimate) -> bool:
    """sacreBLEU's test is more lenient than the 95% interval, so the two can disagree."""
    return bool(mark(bleu)) and (bleu.gain_low or 0) < 0 < (bleu.gain_high or 0)


def _caveats(found: Duel, test: Comparison, k: int | None) -> list[str]:
    bleu, chrf, caveats = found.bleu, found.scores[found.routed]["chrf"], []
    if found.units < MIN_UNITS:
        caveats.append(f"A test needs at least {MIN_UNITS} documents, or lines outside any.")
    if _is_thin(bleu):
        caveats.append("The test passes at p ≤ 0.05, but the difference's interval includes zero.")
    if mark(chrf) and mark(chrf)[0] != mark(bleu)[:1]:
        direction = "better" if (chrf.gain or 0) > 0 else "worse"
        caveats.append(f"By chrF, routing is significantly {direction}.")
    if warned := len({each.domain for each in test.warnings if each.system == found.routed}):
        caveats.append(f"There are warnings on {warned} domain{'s' * (warned > 1)}: see Scores.")
    if k == 1:
        caveats.append("With one cluster, the routed system is itself a single model.")
    if not any(system_named(name).parts == "one" for name in test.overall):
        caveats.append(
            f"The experts had more training than {found.single}, which alone can bring a gain. "
            "Add concat-cont to the systems for a fair comparison."
        )
    return caveats
