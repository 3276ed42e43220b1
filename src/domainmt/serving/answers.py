"""One model's answers to clients' queries."""

from dataclasses import asdict

from domainmt.serving import schema
from domainmt.serving.deployment import Model
from domainmt.translation.segment import Segment
from domainmt.translation.translator import Runner


def translate(model: Model, query: schema.Query, runner: Runner) -> schema.Translations:
    segments = query.segments()
    found = model.translator.translate(segments, query.level, runner=runner)
    translations = [
        schema.Translated(
            document=_document(segment), expert_name=_name(model, each.expert), **asdict(each)
        )
        for segment, each in zip(segments, found, strict=True)
    ]
    return schema.Translations(model_version=model.version, translations=translations)


def route(model: Model, query: schema.Query, runner: Runner) -> schema.Routes:
    segments, translator, routes = query.segments(), model.translator, []
    for segment, each in zip(
        segments, translator.route(segments, query.level, runner), strict=True
    ):
        cluster = each.cluster if translator.ensemble.router else None
        expert = translator.expert_of(each.cluster)
        routes.append(
            schema.Routed(
                document=_document(segment),
                expert=expert,
                expert_name=_name(model, expert),
                confidence=each.confidence,
                fallback=translator.falls_back(each.cluster),
                cluster=cluster,
                cluster_name=_name(model, cluster),
            )
        )
    return schema.Routes(model_version=model.version, routes=routes)


def about(model: Model) -> schema.About:
    ensemble = model.translator.ensemble
    router = ensemble.router
    clusters = [
        schema.Domain(
            cluster=number,
            name=_name(model, number) or "",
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
        clusters=clusters,
    )


def _document(segment: Segment) -> int | None:
    return None if segment.doc is None else int(segment.doc)


def _name(model: Model, cluster: int | None) -> str | None:
    router = model.translator.ensemble.router
    if cluster is None or router is None:
        return None
    return router.clusters[cluster].name if router.clusters else f"cluster {cluster}"
