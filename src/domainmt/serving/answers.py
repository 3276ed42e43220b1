"""One model's answers to clients' queries."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from domainmt.serving import schema
from domainmt.serving.deployment import Model
from domainmt.serving.health import SelfTest
from domainmt.text.segment import FLAGS, Route, Segment
from domainmt.translation.routing import cluster_name, explain
from domainmt.translation.translator import Runner


def translate(
    model: Model, query: schema.Query, runner: Runner, *, show_matches: bool
) -> schema.Translations:
    segments, identity = query.segments(), model.identity()
    found = model.translator.translate(segments, query.level, runner=runner)
    if not show_matches:
        found = (replace(each, matches=()) for each in found)
    translations = [
        schema.Translated(**_fields(model, segment, each))
        for segment, each in zip(segments, found, strict=True)
    ]
    return schema.Translations(**identity, translations=translations)


def route(model: Model, query: schema.Query, runner: Runner) -> schema.Routes:
    segments, identity = query.segments(), model.identity()
    found = model.translator.route(segments, query.level, runner)
    routes = [
        schema.Routed(**_fields(model, segment, each))
        for segment, each in zip(segments, found, strict=True)
    ]
    return schema.Routes(**identity, routes=routes)


def about(model: Model, targets: list[str], learns: bool) -> schema.About:
    ensemble = model.translator.ensemble
    router = ensemble.router
    clusters = [
        schema.Domain(
            cluster=number,
            name=cluster_name(ensemble, number) or "",
            keywords=router.clusters[number].keywords if router and router.clusters else [],
            has_expert=number in ensemble.expert_digests,
        )
        for number in range(len(router.centroids) if router else 0)
    ]
    return schema.About(
        **model.identity(),
        src=model.src,
        tgt=model.tgt,
        targets=targets,
        learns=learns,
        level=router.level if router else "sentence",
        strangest=ensemble.strangest,
        clusters=clusters,
        flags=FLAGS,
    )


def health(self_tests: Sequence[SelfTest]) -> schema.Health:
    """As bad as that of the worst language."""
    versions, problems, is_down = [], [], False
    for test in self_tests:
        model, failure = test.deployment.model, test.problem()
        name = f"{model.tgt}: " if len(self_tests) > 1 else ""
        versions.append(name + model.version)
        is_down |= bool(failure)
        if problem := failure or test.deployment.problem:
            problems.append(name + problem.summary)
    return schema.Health(
        status="down" if is_down else "degraded" if problems else "ok",
        model_version=", ".join(versions),
        problem=" ".join(problems) or None,
    )


def _fields(model: Model, segment: Segment, route: Route) -> dict[str, Any]:
    ensemble = model.translator.ensemble
    return {
        **asdict(route),
        "document": None if segment.doc is None else int(segment.doc),
        "expert_name": cluster_name(ensemble, route.expert),
        "cluster_name": cluster_name(ensemble, route.cluster),
        "why": explain(ensemble, route),
    }
