"""What each routed system's clusters hold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from domainmt.domains.router import Cluster, Router
from domainmt.domains.vectors import take_rows
from domainmt.report.charts import Chart, Line, gain_axis, line_chart
from domainmt.report.contingency import contingency
from domainmt.report.page import Section
from domainmt.report.rows import Labels, draw, read_sources
from domainmt.report.sheets import Cell, Number, Sheet
from domainmt.report.verdict import PairedComparison
from domainmt.report.words import words
from domainmt.text.languages import is_unspaced

_SAMPLE = 10_000  # sentences for each system, shared equally among its clusters
_TYPICAL = 3
_CANDIDATES = 60  # the nearest to the centroid, among which typical sentences are sought


@dataclass(frozen=True)
class Routing:
    """A routed system's view of the corpus."""

    name: str
    router: Router
    vectors: np.ndarray  # of train
    assigned: Mapping[str, np.ndarray]  # each row's cluster, for train and test

    @property
    def k(self) -> int:
        return len(self.router.clusters)


@dataclass(frozen=True)
class Profile:
    cluster: Cluster
    share: float  # percent of train
    length: float | None  # of the mean source sentence
    typical: list[str]
    test_lines: int


def clusters_section(
    routings: Sequence[Routing],
    train: Path,
    labels: Mapping[str, Labels],
    language: str,
    paired: PairedComparison | None,
) -> Section | None:
    """The first routing is the verdict's. `labels` are those of train and test."""
    if not routings:
        return None
    samples = {routing.name: _samples(routing) for routing in routings}
    texts = read_sources(train, np.concatenate([rows for own in samples.values() for rows in own]))
    unit = "characters" if is_unspaced(language) else "words"
    profiles, sheets = {}, {}
    for routing in routings:
        name = routing.name
        profiles[name] = [
            _profile(routing, number, rows, texts, unit)
            for number, rows in enumerate(samples[name])
        ]
        sheets[f"clusters-{name}"] = _sheet(name, profiles[name], unit)
        for part, own in labels.items():
            if len(own.names) > 1:
                counts = own.counts(routing.assigned[part], routing.k)
                sheets[f"labels-{name}-{part}"] = contingency(f"{name}, {part}", own.names, counts)
    if paired:
        sheets["gains-by-cluster"] = _gains(paired, profiles[paired.routed])
    values = {
        "profiles": profiles,
        "choices": {routing.name: _choices(routing) for routing in routings},
        "unit": unit,
        "paired": paired,
        "axis": paired and gain_axis(paired.by_cluster.values()),
    }
    return Section("clusters", "Clusters", values, sheets)


def _choices(routing: Routing) -> list[Chart]:
    """The criterion of each setting that was left to auto."""
    router = routing.router
    chosen = {"k": routing.k, "layer": router.layer}
    measures = {"k": "modularity" if router.spread else "silhouette", "layer": "agreement"}
    charts = (
        line_chart(f"Chosen: {name} {chosen[name]}", name, measures[name], [Line(name, 0, tried)])
        for name, tried in router.criteria.items()
    )
    return [chart for chart in charts if chart]


def _samples(routing: Routing) -> list[np.ndarray]:
    members = (np.flatnonzero(routing.assigned["train"] == n) for n in range(routing.k))
    return [rows[draw(len(rows), max(1, _SAMPLE // routing.k))] for rows in members]


def _profile(
    routing: Routing, number: int, rows: np.ndarray, texts: Mapping[int, str], unit: str
) -> Profile:
    router, own = routing.router, [texts[row] for row in rows.tolist()]
    lengths = [len(text.split() if unit == "words" else text) for text in own]
    points = router.space(take_rows(routing.vectors, rows))
    distances = np.linalg.norm(points - router.centroids[number], axis=1)
    nearest = np.argsort(distances, kind="stable")[:_CANDIDATES]
    cluster = router.clusters[number]
    return Profile(
        cluster,
        share=100 * cluster.size / len(routing.vectors),
        length=sum(lengths) / len(lengths) if lengths else None,
        typical=_varied([own[n] for n in nearest]),
        test_lines=int((routing.assigned["test"] == number).sum()),
    )


def _varied(texts: Sequence[str]) -> list[str]:
    """The first few, passing over any that shares half its words with an earlier one."""
    chosen: dict[str, set[str]] = {}
    for text in texts:
        own = set(words(text.lower()))
        if all(2 * len(own & other) < len(own | other) for other in chosen.values()):
            chosen[text] = own
    return list(chosen)[:_TYPICAL]


def _sheet(name: str, profiles: Sequence[Profile], unit: str) -> Sheet:
    header = ("Cluster", "Name", "Pairs", "Percent", f"Mean {unit}", "Keywords")
    rows: list[list[Cell]] = [
        [
            *(str(number), each.cluster.name, Number(each.cluster.size)),
            *(Number(each.share, ".1f"), Number(each.length, ".1f")),
            " ".join(each.cluster.keywords),
        ]
        for number, each in enumerate(profiles)
    ]
    return Sheet(f"The clusters of {name} in the training text.", header, rows)


def _gains(paired: PairedComparison, profiles: Sequence[Profile]) -> Sheet:
    header = ("Cluster", "Name", "Lines", "BLEU", "Gain", "Gain low", "Gain high", "p")
    rows: list[list[Cell]] = [
        [
            *(str(number), profiles[number].cluster.name, Number(profiles[number].test_lines)),
            Number(found.score, ".2f"),
            *(Number(gain, "+.2f") for gain in (found.gain, found.gain_low, found.gain_high)),
            Number(found.p_value, ".3f"),
        ]
        for number, found in paired.by_cluster.items()
    ]
    caption = (
        f"Test BLEU of {paired.routed} in each of its clusters, and its gain there on "
        f"{paired.single}, with the 95% interval. The p-values are corrected by Holm's method."
    )
    return Sheet(caption, header, rows)
