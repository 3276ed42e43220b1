"""LibreTranslate's API."""

from typing import Any, Literal

from fastapi import APIRouter, Depends, Request, Response
from pydantic import NonNegativeInt

from domainmt.formats.documents.html import Dialect
from domainmt.serving.protocols import translating
from domainmt.serving.protocols.languages import codes_of, detect, name_of
from domainmt.serving.protocols.parameters import Given, Parameters, reading
from domainmt.serving.schema import Listed, Tag
from domainmt.serving.service import Service


class _Detection(Parameters):
    q: Listed


class _Query(_Detection):
    source: Tag
    target: Tag
    format: Literal["text", "html"] = "text"
    alternatives: NonNegativeInt = 0  # the most that are wanted, so none is an answer


def router(service: Service, token: str | None) -> APIRouter:
    api = APIRouter(prefix="/libretranslate", include_in_schema=False)
    keyed = [Depends(reading("api_key", token, service.limits.segments))]

    @api.post("/translate", dependencies=keyed)
    async def translate(given: Given, request: Request, response: Response) -> dict[str, Any]:
        query = _Query.of(given)
        src = None if query.source == "auto" else query.source
        dialect = Dialect(keeps_lines=True) if query.format == "html" else None
        order = translating.Order(query.q, src, query.target, dialect)
        result = await translating.translate(service, order, request)
        response.headers.update(result.headers)
        answer: dict[str, list[Any]] = {"translatedText": result.texts}
        if src is None:
            answer["detectedLanguage"] = [_detected(result.src, result.confidence)] * len(query.q)
        if query.alternatives:
            answer["alternatives"] = [[]] * len(query.q)
        return answer if isinstance(given["q"], list) else {k: v[0] for k, v in answer.items()}

    @api.post("/detect", dependencies=keyed)
    async def detect_language(given: Given, request: Request) -> list[dict[str, Any]]:
        texts, src = _Detection.of(given).q, service.models[0].src
        chances = await service.run(lambda _: detect(texts, src), len(texts), request)
        return [_detected(*next(iter(chances.items())))]

    @api.get("/languages")  # clients send no key for it
    async def languages() -> list[dict[str, Any]]:
        targets: dict[str, list[str]] = {}
        for model in service.models:
            for code in codes_of(model.src):
                targets.setdefault(code, []).extend(codes_of(model.tgt))
            for code in codes_of(model.tgt):
                targets.setdefault(code, [])
        return [{"code": k, "name": name_of(k), "targets": v} for k, v in targets.items()]

    return api


def _detected(language: str, confidence: float) -> dict[str, Any]:
    return {"confidence": float(round(confidence)), "language": language}
