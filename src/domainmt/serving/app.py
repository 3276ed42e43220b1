"""The endpoints."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, PlainTextResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from domainmt import __version__
from domainmt.engines.scheduler import Abandoned
from domainmt.serving import answers, schema
from domainmt.serving.admission import Admission
from domainmt.serving.deployment import Deployment, Model
from domainmt.serving.dispatch import Dispatcher, QueueFull
from domainmt.serving.health import SelfTest
from domainmt.serving.limits import Limits
from domainmt.serving.metrics import Metrics
from domainmt.translation.translator import Runner

T = TypeVar("T")

_PAGE = Path(__file__).with_name("page")
_PAGE_POLICY = "default-src 'self'; img-src data:; form-action 'none'; frame-ancestors 'none'"


def create_app(
    deployment: Deployment, limits: Limits, token: str | None, show_matches: bool = False
) -> FastAPI:
    dispatcher = Dispatcher(limits.queue)
    self_test = SelfTest(deployment, dispatcher.between_routings)
    metrics = Metrics(deployment, dispatcher, self_test)
    # Stored pairs are the operator's text, and a token means that others are served.
    translate_query = partial(answers.translate, show_matches=show_matches or not token)
    # `Admission` checks the token. This only tells the docs of it.
    api = APIRouter(dependencies=[Depends(HTTPBearer(auto_error=False))] if token else [])

    async def answer(
        how: Callable[[Model, schema.Query, Runner], T], query: schema.Query, request: Request
    ) -> T:
        if (count := len(query.segments())) > limits.segments:
            excess = f"The request has {count:,} segments, and the limit is {limits.segments:,}."
            raise HTTPException(413, f"{excess} Send it in several requests.")
        try:  # once the body is read, all that is left to receive is the client's leaving
            return await dispatcher.run(partial(how, deployment.model, query), request.receive)
        except QueueFull:
            full = f"The queue is full, at {limits.queue:,} requests. Try again shortly."
            raise HTTPException(429, full, {"Retry-After": "1"}) from None
        except Abandoned:
            raise HTTPException(499, "The client has gone.") from None
        except Exception:
            self_test.suspect()
            raise

    @api.post("/translate", responses=_refusals(limits))
    async def translate(query: schema.Query, request: Request) -> schema.Translations:
        """Route each segment to an expert, and translate it."""
        translations = await answer(translate_query, query, request)
        metrics.count_segments(translations)
        return translations

    @api.post("/route", responses=_refusals(limits))
    async def route(query: schema.Query, request: Request) -> schema.Routes:
        """Say where each segment would go, without translating it."""
        return await answer(answers.route, query, request)

    @api.get("/model")
    async def model() -> schema.About:
        """The languages and the domains of the model in service."""
        return answers.about(deployment.model)

    @api.get("/metrics", response_class=PlainTextResponse, name="metrics")
    def scrape() -> Response:
        """For Prometheus."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        dispatcher.close()

    app = FastAPIOffline(
        title="domainmt",
        summary="Routes text to the expert for its domain, and translates it.",
        version=__version__,
        redoc_url=None,
        static_url="/swagger",
        lifespan=lifespan,
        exception_handlers={RequestValidationError: _explain, Exception: _apologise},
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.add_middleware(Admission, token, limits.body_bytes, metrics)
    app.include_router(api)
    app.mount("/page", StaticFiles(directory=_PAGE))

    @app.get("/health", responses={503: {"model": schema.Health, "description": "It is down"}})
    def health(response: Response) -> schema.Health:
        """Answers 200 whenever the server can translate. It needs no token."""
        failure = self_test.problem()
        problem = failure or deployment.problem
        response.status_code = 503 if failure else 200
        return schema.Health(
            status="down" if failure else "degraded" if problem else "ok",
            model_version=deployment.model.version,
            problem=problem.summary if problem else None,
        )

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


async def _explain(_: Request, invalid: RequestValidationError) -> Response:
    """The first fault, in words. FastAPI's own answer repeats the input, whatever that holds."""
    fault = invalid.errors()[0]
    place = ".".join(map(str, fault["loc"][1:])) or "The body"
    if fault["type"] == "json_invalid":
        detail = f"The body is not JSON: {fault['ctx']['error']} (character {place})."
    elif fault["type"] == "extra_forbidden":
        detail = f"There is no field '{place}'. Valid: {', '.join(schema.Query.model_fields)}."
    else:
        detail = f"{place}: {fault['msg'].removeprefix('Value error, ')}."
    return JSONResponse({"detail": detail}, 422)


async def _apologise(_request: Request, _error: Exception) -> Response:
    return JSONResponse({"detail": "The request failed. The server's log has the cause."}, 500)
