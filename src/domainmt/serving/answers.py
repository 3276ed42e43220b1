"""One model's answers to clients' queries."""

from dataclasses import asdict, replace
from typing import Any

from domainmt.serving import schema
from domainmt.serving.deployment import Model
from domainmt.text.segment import FLAGS, Route, Segment
from domainmt.translation.routing import cluster_name, explain
from domainmt.translation.translator import Runner


def translate(
    model: Model, query: schema.Query, runner: Runner, *, show_matches: bool
) -> schema.Translations:
    segments = query.segments()
    found = model.translator.translate(segments, query.level, runner=runner)
    if not show_matches:
        found = (replace(each, matches=()) for each in found)
    translations = [
        schema.Translated(**_fields(model, segment, each))
        for segment, each in zip(segments, found, strict=True)
    ]
    return schema.Translations(model_version=model.version, translations=translations)


def route(model: Model, query: schema.Query, runner: Runner) -> schema.Routes:
    segments = query.segments()
    found = model.translator.route(segments, query.level, runner)
    routes = [
        schema.Routed(**_fields(model, segment, each))
        for segment, each in zip(segments, found, strict=True)
    ]
    return schema.Routes(model_version=model.version, routes=routes)


def about(model: Model) -> schema.About:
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
        model_version=model.version,
        src=ensemble.backbone.src,
        tgt=ensemble.backbone.tgt or "",
        level=router.level if router else "sentence",
        strangest=ensemble.strangest,
        clusters=clusters,
        flags=FLAGS,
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
