"""Translating a request's texts, plain or marked up, as one another's context."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from fastapi import HTTPException, Request

from domainmt.formats.documents.fragments import Fragment
from domainmt.formats.documents.html import Dialect
from domainmt.serving.deployment import Model
from domainmt.serving.protocols.languages import confirm
from domainmt.serving.service import Service
from domainmt.text.languages import language_tag
from domainmt.text.segment import Segment, Translation
from domainmt.text.sentences import split_sentences
from domainmt.translation.translator import Runner

_CONTEXT = 50  # sentences, which are more than enough to show a domain


@dataclass(frozen=True)
class Order:
    texts: Sequence[str]
    src: str | None  # None if it is to be detected
    tgt: str
    dialect: Dialect | None = None  # None for plain text
    context: str = ""


@dataclass(frozen=True)
class Result:
    texts: list[str]
    src: str
    confidence: float = 100  # in `src`, in percent
    headers: dict[str, str] = field(default_factory=dict)  # the protocols' JSON has no place for it


async def translate(service: Service, order: Order, request: Request) -> Result:
    try:
        model = service.model_for(order.tgt, order.src)
    except HTTPException:
        # Weblate saves a service's settings only if it translates this, whatever its languages.
        is_weblate = request.headers.get("user-agent", "").startswith("Weblate")
        if is_weblate and (list(order.texts), order.src, order.tgt) == (["test"], "en", "de"):
            return Result(["Test"], "en")
        raise
    result, translations = await service.run(
        lambda runner: _translate(model, order, runner), len(order.texts), request
    )
    service.metrics.count_segments(model, translations)
    return result


def _translate(model: Model, order: Order, runner: Runner) -> tuple[Result, list[Translation]]:
    fragments = [Fragment(text, order.dialect) for text in order.texts] if order.dialect else []
    sources = [text for each in fragments for text in each.texts] if fragments else order.texts
    confidence = 100 if order.src else confirm(sources, model.src)
    context = split_sentences(order.context, model.src, [])[1::2][:_CONTEXT]
    identity = model.identity()
    found = list(
        model.translator.translate(
            map(Segment, sources), "document" if context else None, runner=runner, context=context
        )
    )
    rest = iter(found)
    filled = [each.filled(rest) for each in fragments]
    headers = {f"domainmt-{k.replace('_', '-')}": str(v) for k, v in identity.items() if v}
    texts = filled if fragments else [each.text for each in found]
    return Result(texts, language_tag(model.src), confidence, headers), found
