"""Did routing beat one model, and what did each step give? Systems are chosen on dev, and compared
on test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from domainmt.evaluation.comparison import Comparison
from domainmt.evaluation.counting import Counted
from domainmt.evaluation.metrics import scores_of
from domainmt.evaluation.significance import (
    MIN_UNITS,
    Bootstrap,
    Estimate,
    estimate,
    estimate_groups,
)
from domainmt.evaluation.steps import Step
from domainmt.evaluation.systems import system_named
from domainmt.evaluation.tables import difference, mark
from domainmt.report.page import Section


@dataclass(frozen=True)
class PairedComparison:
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


@dataclass(frozen=True)
class Gain:
    """What a step gave in BLEU, on the test text."""

    step: Step
    whole: Estimate
    without_near_duplicates: Estimate | None  # None if all lines are such, or none is

    def __str__(self) -> str:
        step, rest = self.step, self.without_near_duplicates
        doubt = ", which may be chance" * (self.whole.p_value != 1 and not self.whole.significant)
        said = f"{step.name} gave {difference(self.whole)}{doubt}"
        said += f": {step.system} against {step.rival}."
        return f"{said} Without near-duplicates of train, {difference(rest)}." if rest else said


def gain_of(step: Step, counted: Counted, test: Comparison, bootstrap: Bootstrap) -> Gain:
    both = {name: counted.systems[name] for name in (step.system, step.rival)}

    def on(units: np.ndarray) -> Estimate:
        return estimate(both, step.rival, units, bootstrap)[step.system]["bleu"]

    rest = counted.units.copy()
    rest[list(test.near_duplicates)] = -1
    some = 0 < len(test.near_duplicates) < test.lines
    return Gain(step, on(counted.units), on(rest) if some else None)


def compare_routing(
    routing: Step, counted: Counted, clusters: np.ndarray, bootstrap: Bootstrap
) -> PairedComparison:
    """`clusters` has the routed system's cluster for each line."""
    routed, single, units = routing.system, routing.rival, counted.units
    systems = {name: counted.systems[name] for name in (routed, single)}
    scores = estimate(systems, single, units, bootstrap)

    groups = {number: np.flatnonzero(clusters == number) for number in np.unique(clusters).tolist()}
    estimates = estimate_groups(systems, single, units, groups, bootstrap)
    by_cluster = {number: own[routed]["bleu"] for number, own in estimates.items()}

    line_chrf = {name: scores_of("chrf", own["chrf"]) for name, own in systems.items()}
    return PairedComparison(routed, single, scores, by_cluster, line_chrf, int(units.max()) + 1)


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
    return f"Routing {outcome} one model by {gap}, a significant difference ({p_value})."


def verdict_section(
    found: PairedComparison | None, gains: Sequence[Gain], test: Comparison, k: int | None
) -> Section:
    """`k` is the routed system's number of clusters."""
    if found:
        values = {"sentence": sentence(found.bleu), "caveats": _caveats(found, test, k)}
    else:
        missing = "routed system" if k is None else "single model"
        if k and any(system_named(name).routing == "none" for name in test.overall):
            missing += " that is like a routed one in its use of the memory"
        values = {"sentence": f"Routing was not tested: this run has no {missing}.", "caveats": []}
    facts = {"paired": found, "gains": list(map(str, gains)), "test": test, "k": k}
    return Section("verdict", "Verdict", {**values, **facts})


def _caveats(found: PairedComparison, test: Comparison, k: int | None) -> list[str]:
    bleu, chrf, caveats = found.bleu, found.scores[found.routed]["chrf"], []
    if found.units < MIN_UNITS:
        caveats.append(f"A test needs at least {MIN_UNITS} documents, or lines outside any.")
    if found.units == MIN_UNITS and not bleu.significant:
        caveats.append(f"On {MIN_UNITS} documents or lines, even a clean sweep may be chance.")
    if mark(chrf) and mark(chrf)[0] != mark(bleu)[:1]:
        direction = "better" if (chrf.gain or 0) > 0 else "worse"
        caveats.append(f"By chrF, routing is significantly {direction}.")
    if warned := len({each.domain for each in test.warnings if each.system == found.routed}):
        caveats.append(f"There are warnings on {warned} domain{'s' * (warned > 1)}: see Scores.")
    if k == 1:
        caveats.append("With one cluster, the routed system is itself a single model.")
    memory, systems = system_named(found.routed).memory, map(system_named, test.overall)
    if not any(system.parts == "one" and system.memory == memory for system in systems):
        caveats.append(
            f"The experts had more training than {found.single}, which alone can bring a gain. "
            f"Add concat-cont{'-memory' * memory} to the systems for a fair comparison."
        )
    return caveats
