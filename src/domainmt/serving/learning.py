"""The endpoints that take corrections."""

from collections.abc import Callable, Sequence

from fastapi import APIRouter, Depends, HTTPException, Request

from domainmt.memory.corrections import CorrectionLog
from domainmt.serving import schema
from domainmt.serving.service import Service
from domainmt.text.pair import Pair


def router(service: Service, learns: bool) -> APIRouter:
    async def check_learns() -> None:
        if not learns:
            raise HTTPException(403, "This server is read-only. Start it with --learn.")

    api = APIRouter(dependencies=[Depends(check_learns)], include_in_schema=learns)

    async def record(
        how: Callable[[CorrectionLog, Sequence[Pair]], int], change: schema.Change, request: Request
    ) -> schema.Changed:
        model = service.model_for(change.tgt)
        pairs = [Pair(each.src, each.tgt, each.origin) for each in change.pairs]

        def write(_: object) -> schema.Changed:
            assert model.corrections
            changed = how(model.corrections, pairs)
            model.corrections.current()  # or the next translation would have to index them
            return schema.Changed(**model.identity(), changed=changed)

        return await service.run(write, len(pairs), request)

    @api.post("/memory")
    async def learn(change: schema.Change, request: Request) -> schema.Changed:
        """Add corrections. They are on disk and in use before the answer comes."""
        return await record(CorrectionLog.learn, change, request)

    @api.delete("/memory")
    async def forget(change: schema.Change, request: Request) -> schema.Changed:
        """Take pairs out, be they corrections or in the model's own memory."""
        return await record(CorrectionLog.forget, change, request)

    return api
