"""The endpoints that take corrections."""

from collections.abc import Callable, Sequence

from fastapi import APIRouter, Depends, HTTPException, Request

from domainmt.memory.corrections import CorrectionLog
from domainmt.serving import schema
from domainmt.serving.service import Service
from domainmt.text.markup import find_markup, is_unnumbered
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
        return await record(_learn, change, request)

    @api.delete("/memory")
    async def forget(change: schema.Change, request: Request) -> schema.Changed:
        """Take pairs out, be they corrections or in the model's own memory."""
        return await record(CorrectionLog.forget, change, request)

    return api


def _learn(corrections: CorrectionLog, pairs: Sequence[Pair]) -> int:
    """A mistyped placeholder would be served from then on, and crash the program that shows it."""
    for number, pair in enumerate(pairs):
        ours, theirs = _named_placeholders(pair.src), _named_placeholders(pair.tgt)
        if ours - theirs and theirs - ours:  # a plural form may only gain or lose one
            cause = f"it has {min(theirs - ours)}, where the source has {min(ours - theirs)}"
            raise HTTPException(422, f"pairs.{number}.tgt: {cause}.")
    return corrections.learn(pairs)


def _named_placeholders(text: str) -> set[str]:
    """But for those that may hold prose, as tags and ICU messages do."""
    found = (span.text for span in find_markup(text) if span.kind == "placeholder")
    return {each for each in found if not (is_unnumbered(each) or set(each) & set("< ,:"))}
