"""The endpoints."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, PlainTextResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException

from domainmt import __version__
from domainmt.serving import answers, learning, schema
from domainmt.serving.admission import Admission
from domainmt.serving.deployment import Deployment
from domainmt.serving.limits import Access, Limits
from domainmt.serving.protocols import deepl, libretranslate
from domainmt.serving.refusals import in_words, refusal
from domainmt.serving.service import Service

_PAGE = Path(__file__).with_name("page")
_PAGE_POLICY = "default-src 'self'; img-src data:; form-action 'none'; frame-ancestors 'none'"


def create_app(deployments: Sequence[Deployment], limits: Limits, access: Access) -> FastAPI:
    service, token = Service(deployments, limits), access.token
    metrics = service.metrics
    # Stored pairs are the operator's text, and a token means that others are served.
    translate_query = partial(answers.translate, show_matches=access.show_matches or not token)
    # `Admission` checks the token. This only tells the docs of it.
    api = APIRouter(dependencies=[Depends(HTTPBearer(auto_error=False))] if token else [])

    @api.post("/translate", responses=_refusals(limits))
    async def translate(query: schema.Query, request: Request) -> schema.Translations:
        """Route each segment to an expert, and translate it."""
        model = service.model_for(query.tgt)
        job = partial(translate_query, model, query)
        answer = await service.run(job, len(query.segments()), request)
        metrics.count_segments(model, answer.translations)
        return answer

    @api.post("/route", responses=_refusals(limits))
    async def route(query: schema.Query, request: Request) -> schema.Routes:
        """Say where each segment would go, without translating it."""
        job = partial(answers.route, service.model_for(query.tgt), query)
        return await service.run(job, len(query.segments()), request)

    @api.get("/model")
    def model(tgt: schema.Tag | None = None) -> schema.About:
        """The languages, and the domains of the model for `tgt`, or else of the first."""
        targets = [each.tgt for each in service.models]
        return answers.about(service.model_for(tgt or targets[0]), targets, access.learns)

    @api.get("/metrics", response_class=PlainTextResponse, name="metrics")
    def scrape() -> Response:
        """For Prometheus."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        service.dispatcher.close()

    app = FastAPIOffline(
        title="domainmt",
        summary="Routes text to the expert for its domain, and translates it.",
        version=__version__,
        redoc_url=None,
        static_url="/swagger",
        lifespan=lifespan,
        exception_handlers={
            RequestValidationError: _explain,
            HTTPException: _refuse,
            Exception: _apologise,
        },
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.add_middleware(Admission, token, limits.body_bytes, metrics)
    api.include_router(learning.router(service, access.learns), responses=_refusals(limits))
    for router in (api, deepl.router(service, token), libretranslate.router(service, token)):
        app.include_router(router)
    app.mount("/page", StaticFiles(directory=_PAGE))

    @app.get("/health", responses={503: {"model": schema.Health, "description": "It is down"}})
    def health(response: Response) -> schema.Health:
        """Answers 200 whenever the server can translate. It needs no token."""
        answer = answers.health(service.self_tests)
        response.status_code = 503 if answer.status == "down" else 200
        return answer

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(_PAGE / "index.html", headers={"Content-Security-Policy": _PAGE_POLICY})

    return app


def _refusals(limits: Limits) -> dict[int | str, dict[str, Any]]:
    reasons = {
        413: f"More than {limits.body_bytes:,} bytes, or {limits.segments:,} segments",
        422: "Not a valid query",
        429: f"{limits.queue:,} requests are waiting or in progress",
    }
    return {code: {"model": schema.Refusal, "description": why} for code, why in reasons.items()}


async def _explain(request: Request, invalid: RequestValidationError) -> Response:
    """The first fault, in words."""
    fault, path = invalid.errors()[0], request.scope["path"]
    place = fault["loc"][1:]
    if fault["type"] != "extra_forbidden":
        return refusal(path, 422, in_words(fault, place))
    body = schema.Correction if place[1:] else schema.Change if path == "/memory" else schema.Query
    valid = ", ".join(body.model_fields)
    return refusal(path, 422, f"There is no field '{place[-1]}'. Valid: {valid}.")


async def _refuse(request: Request, error: HTTPException) -> Response:
    return refusal(request.scope["path"], error.status_code, error.detail, error.headers)


async def _apologise(request: Request, _error: Exception) -> Response:
    cause = "The request failed. The server's log has the cause."
    return refusal(request.scope["path"], 500, cause)
