"""Which of an ensemble's models gets each sentence, and why."""

from collections.abc import Container, Iterable, Iterator
from itertools import pairwise

import numpy as np

from domainmt.domains.router import Routed, Router
from domainmt.text.segment import Reason, Route
from domainmt.translation.ensemble import Ensemble, Model
from domainmt.translation.parts import likeliest_states


def route_in_parts(
    router: Router,
    vectors: np.ndarray,
    units: np.ndarray,
    strangest: float,
    loose: Container[int] = (),
) -> tuple[Routed, np.ndarray]:
    """The verdict on each row, and the part that it is in. A unit's rows must be neighbours.

    Sentences propose the cuts. Each part is then routed as a document of its own, and a cut
    stays only if the two sides go to different places. A `loose` unit is not known to be a
    document: unless most of its sentences agree with their parts, each goes its own way.
    """
    starts = _changes(units)
    if starts.all():
        return router.route(vectors, np.arange(len(units))), np.arange(len(units))
    sentences, cuts = router.route(vectors, np.arange(len(units))), starts.copy()
    own = _places(sentences, strangest)
    for rows in _stretches(starts):
        states = likeliest_states(sentences, rows, strange=strangest < 1)
        if units[rows.start] in loose and np.mean(states == own[rows]) <= 0.5:
            states = own[rows]
        cuts[rows] = _changes(states)
    while True:
        parts = cuts.cumsum() - 1
        routed = router.route(vectors, parts)
        needed = starts | _changes(_places(routed, strangest))
        if np.array_equal(needed, cuts):
            return routed, parts
        cuts &= needed


def routes_of(
    ensemble: Ensemble, vectors: np.ndarray, units: np.ndarray, loose: Container[int] = ()
) -> Iterator[Route]:
    assert ensemble.router
    routed, parts = route_in_parts(ensemble.router, vectors, units, ensemble.strangest, loose)
    ranked = np.argsort(-routed.probabilities, 1, kind="stable")
    strange = routed.strangeness > ensemble.strangest
    for rows in _stretches(_changes(units)):
        first, last = parts[rows][[0, -1]].tolist()
        for row in range(rows.start, rows.stop):
            cluster = int(routed.clusters[row])
            reason = "strange" if strange[row] else _reason(ensemble, cluster)
            yield Route(
                expert=cluster if reason == "nearest" else None,
                confidence=round(float(routed.confidence[row]), 4),
                fallback=reason != "nearest",
                reason=reason,
                cluster=cluster,
                runner_up=next((int(other) for other in ranked[row] if other != cluster), None),
                strangeness=round(float(routed.strangeness[row]), 4),
                part=int(parts[row]) - first + 1 if last > first else None,
            )


def assigned_route(ensemble: Ensemble, cluster: int) -> Route:
    """The route of text whose cluster is not the router's choice."""
    expert = cluster if cluster in ensemble.expert_digests else None
    return Route(expert=expert, fallback=expert is None and ensemble.routing != "none")


def domain_of(route: Route) -> int | None:
    """The cluster whose stored pairs come first."""
    return None if route.reason == "strange" else route.cluster


def by_model_and_domain(
    routes: Iterable[Route], has_domains: bool
) -> dict[Model, dict[int | None, list[int]]]:
    """The rows that are translated together."""
    rows: dict[Model, dict[int | None, list[int]]] = {}
    for row, route in enumerate(routes):
        own = rows.setdefault("fallback" if route.reason == "strange" else route.expert, {})
        own.setdefault(domain_of(route) if has_domains else None, []).append(row)
    return rows


def cluster_name(ensemble: Ensemble, cluster: int | None) -> str | None:
    router = ensemble.router
    if cluster is None or router is None:
        return None
    return router.clusters[cluster].name if router.clusters else f"cluster {cluster}"


def explain(ensemble: Ensemble, route: Route) -> str | None:
    """The route in words, if the router was asked."""
    if route.reason is None:
        return None
    subject = f"Part {route.part} of its document" if route.part else "It"
    nearest, other = (cluster_name(ensemble, n) for n in (route.cluster, route.runner_up))
    if route.reason == "strange":
        return (
            f"{subject} lies farther from every cluster than {route.strangeness:.1%} of known "
            f"text, past the limit of {ensemble.strangest:.1%}, so it goes to the fallback."
        )
    text = f"{subject} is nearest to '{nearest}' (confidence {route.confidence:.0%})"
    text += f", then to '{other}'." if other else "."
    if route.reason == "no-expert":
        text += " That cluster has no expert in service, so it goes to the shared model."
    return text


def _places(routed: Routed, strangest: float) -> np.ndarray:
    """Each row's cluster, or k if it is far from them all."""
    return np.where(routed.strangeness > strangest, routed.probabilities.shape[1], routed.clusters)


def _reason(ensemble: Ensemble, cluster: int) -> Reason:
    return "nearest" if cluster in ensemble.expert_digests else "no-expert"


def _changes(values: np.ndarray) -> np.ndarray:
    """Whether each value begins a run."""
    return np.append(True, values[1:] != values[:-1])


def _stretches(starts: np.ndarray) -> Iterator[slice]:
    return (slice(*ends) for ends in pairwise([*np.flatnonzero(starts).tolist(), len(starts)]))
