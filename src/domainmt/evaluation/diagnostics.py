"""Signs that routing has served some of the test text badly."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from domainmt.evaluation.counting import Counted
from domainmt.evaluation.significance import Bootstrap, Estimate, estimate_groups

_MIN_LINES = 10  # fewer show nothing
_MISROUTED = 0.25  # of a label's test lines: any clustering sends a few astray
_LITTLE = 0.05  # of an expert's training text, and of a label's
_FAR, _MOSTLY = 0.95, 0.5  # a strangeness, and a share of lines ten times the expected one


@dataclass(frozen=True)
class Diagnostic:
    system: str
    domain: str  # a label or, where there are none, a cluster
    kind: Literal["misrouted", "unfamiliar", "worse"]
    text: str

    def __str__(self) -> str:
        return f"{self.system}, {self.domain}: {self.text}"


@dataclass(frozen=True)
class Routes:
    """Where a routed system sent each test line, and what its experts were trained on."""

    clusters: np.ndarray  # (lines,), or -1 for a line that needed no model
    experts: np.ndarray  # (lines,), or -1 for a line that no expert translated
    strangeness: np.ndarray  # (lines,)
    sizes: np.ndarray  # (k,): the training rows of each cluster
    sizes_by_label: Mapping[str, np.ndarray]  # the same, for each label of the training text


def diagnose(
    counted: Counted, system: str, routes: Routes, baseline: str | None, bootstrap: Bootstrap
) -> list[Diagnostic]:
    """For each label or, with fewer than two, for each cluster."""
    labelled = counted.domains()
    clusters = {
        f"cluster {n}": np.flatnonzero(routes.clusters == n) for n in range(len(routes.sizes))
    }
    domains = {
        name: lines for name, lines in (labelled or clusters).items() if len(lines) >= _MIN_LINES
    }
    found = []
    for name, lines in domains.items():
        if labelled and name in routes.sizes_by_label:  # else the test files' names are their own
            found += [
                Diagnostic(system, name, "misrouted", t) for t in _astray(name, lines, routes)
            ]
        found += [Diagnostic(system, name, "unfamiliar", text) for text in _far(lines, routes)]
    if baseline:
        both = {name: {"bleu": counted.systems[name]["bleu"]} for name in (system, baseline)}
        for name, own in estimate_groups(both, baseline, counted.units, domains, bootstrap).items():
            if round((bleu := own[system]["bleu"]).gain or 0, 2) < 0:
                found.append(Diagnostic(system, name, "worse", _shortfall(bleu, baseline)))
    return found


def _astray(label: str, lines: np.ndarray, routes: Routes) -> Iterator[str]:
    """A label that is small, and all in one expert's text, has not gone astray by going there."""
    own, experts = routes.sizes_by_label[label], routes.experts[lines]
    saw_little = (own < _LITTLE * routes.sizes) & (own < _LITTLE * own.sum())
    received = np.bincount(experts[experts >= 0], minlength=len(own)) * saw_little
    if received.sum() >= max(_MISROUTED * len(lines), _MIN_LINES):
        most = int(received.argmax())
        yield (
            f"{received.sum() / len(lines):.0%} of its {len(lines):,} test lines went to an expert "
            f"that saw little like them. Expert {most} got {received[most]:,}, and "
            f"{own[most] / routes.sizes[most]:.1%} of its training text has this label."
        )


def _far(lines: np.ndarray, routes: Routes) -> Iterator[str]:
    served = lines[routes.experts[lines] >= 0]
    far = int((routes.strangeness[served] > _FAR).sum())
    if far >= max(_MOSTLY * len(served), _MIN_LINES):
        yield (
            f"{far:,} of the {len(served):,} test lines that experts translated lie farther from "
            f"the clusters than {_FAR:.0%} of known text, so their experts saw little like them."
        )


def _shortfall(bleu: Estimate, baseline: str) -> str:
    if bleu.p_value is None:
        certainty = "on too little text to test"
    else:
        chance = "significantly" if bleu.significant else "which may be chance"
        certainty = f"{chance} (p = {bleu.p_value:.3f})"
    return f"It scores {abs(bleu.gain or 0):.2f} BLEU below {baseline}, {certainty}."
