"""What every API stands on: a model for each target language, and one queue for them all."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from fastapi import HTTPException, Request
from langcodes import Language

from domainmt.engines.scheduler import Abandoned
from domainmt.serving.deployment import Deployment, Model
from domainmt.serving.dispatch import Dispatcher, QueueFull
from domainmt.serving.health import SelfTest
from domainmt.serving.limits import Limits
from domainmt.serving.metrics import Metrics
from domainmt.text.languages import best_match, language_tag
from domainmt.translation.translator import Runner

T = TypeVar("T")


class Service:
    def __init__(self, deployments: Sequence[Deployment], limits: Limits) -> None:
        self.deployments, self.limits = deployments, limits
        self.dispatcher = Dispatcher(limits.queue)
        self.self_tests = [SelfTest(each, self.dispatcher.between_routings) for each in deployments]
        self.metrics = Metrics(self.dispatcher, self.self_tests)

    @property
    def models(self) -> list[Model]:
        return [each.model for each in self.deployments]

    def model_for(self, tgt: str | None, src: str | None = None) -> Model:
        """A server of one language need not be told it."""
        models = self.models
        pairs = ", ".join(f"{each.src} to {each.tgt}" for each in models)
        if tgt is None and len(models) > 1:
            raise HTTPException(
                422, f"Choose a language with `tgt`. The server translates {pairs}."
            )
        fitting = {
            each.tgt: each
            for each in models
            if (src is None or best_match(src, [each.src])) and _same_region(tgt, each.tgt)
        }
        if found := best_match(tgt or models[0].tgt, fitting):
            return fitting[found]
        asked = f"from {src!r} to {tgt!r}" if src else f"to {tgt!r}"
        raise HTTPException(422, f"Translation {asked} is not supported. Only {pairs} is.")

    async def run(self, job: Callable[[Runner], T], segments: int, request: Request) -> T:
        """Do a request's work in a thread, within the limits. Its body must have been read."""
        limits = self.limits
        if segments > limits.segments:
            excess = f"The request has {segments:,} segments, and the limit is {limits.segments:,}."
            raise HTTPException(413, f"{excess} Send it in several requests.")
        try:  # all that is left to receive is the client's leaving
            return await self.dispatcher.run(job, request.receive)
        except QueueFull:
            full = f"The queue is full, at {limits.queue:,} requests. Try again shortly."
            raise HTTPException(429, full, {"Retry-After": "1"}) from None
        except Abandoned:
            raise HTTPException(499, "The client has gone.") from None
        except HTTPException:
            raise
        except Exception:
            for each in self.self_tests:
                each.suspect()
            raise


def _same_region(wanted: str | None, served: str) -> bool:
    """`pt-BR` will do for `pt`, and `pt` for `pt-PT`, but not one region for another."""
    if wanted is None or not best_match(wanted, [served]) or wanted.lower() == served.lower():
        return True
    return len({Language.get(language_tag(tag)).territory for tag in (wanted, served)} - {None}) < 2
