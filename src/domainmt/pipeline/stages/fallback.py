"""Settle which model translates text that is far from every cluster."""

import logging
from pathlib import Path

from domainmt.errors import InputError
from domainmt.evaluation.systems import system_named
from domainmt.models.architecture import SCRATCH
from domainmt.pipeline.context import Context, Metrics
from domainmt.pipeline.params import Params
from domainmt.pipeline.paths import BACKBONE, BASELINE, FALLBACK, ROBUST
from domainmt.storage import digest, read_metadata, write_metadata

log = logging.getLogger(__name__)

_FORMAT = 1
_FOLDERS = {"concat": BASELINE, "backbone": BACKBONE, "topic": ROBUST}  # the first wins a tie
_LACKING = {
    "backbone": "a backbone from scratch has only random weights",
    "topic": "this run trains no robust model (robust.models is empty)",
}


def run(context: Context) -> Metrics:
    params, candidates = context.params, _candidates(context.params)
    choice: str = params.ensemble.fallback
    scores: dict[str, float] = {}
    if choice == "auto":
        routed = [name for name in params.systems if system_named(name).routing == "router"]
        if routed and len(candidates) > 1:
            from domainmt.pipeline.fallback_trial import try_candidates

            scores = try_candidates(context, candidates, routed[0])
        choice = max(scores, key=scores.__getitem__, default="concat")
        log.info("The fallback is %s.", choice)
    elif choice not in candidates:
        raise InputError(
            f"ensemble.fallback is {choice}, but {_LACKING[choice]}",
            f"Choose auto or {' or '.join(candidates)}, or see docs/routing.md.",
        )
    write_metadata(FALLBACK, _FORMAT, {"model": choice, "digest": digest(candidates[choice])})
    context.run.set_tags({"fallback": choice})
    return {"bleu": {name: round(score, 2) for name, score in scores.items()}}


def chosen_fallback() -> Path:
    """The model's folder. DVC follows it through its digest, which is stored with the choice."""
    return _FOLDERS[read_metadata(FALLBACK, _FORMAT)["model"]]


def _candidates(params: Params) -> dict[str, Path]:
    lacking = {
        "backbone": params.backbone.name == SCRATCH,
        "topic": not params.robust.models,
    }
    return {name: folder for name, folder in _FOLDERS.items() if not lacking.get(name)}
