"""Settle which model translates text that is far from every cluster."""

import logging
from pathlib import Path

from domainmt.evaluation.systems import system_named
from domainmt.models.architecture import SCRATCH
from domainmt.models.blend import Blend
from domainmt.pipeline.context import Context, Metrics
from domainmt.pipeline.params import Params
from domainmt.pipeline.paths import BACKBONE, BASELINE, FALLBACK, ROBUST
from domainmt.storage import digest, read_metadata, write_metadata

log = logging.getLogger(__name__)

_FORMAT = 2
_FOLDERS = {"concat": BASELINE, "blend": BASELINE, "backbone": BACKBONE, "topic": ROBUST}


def run(context: Context) -> Metrics:
    params, candidates = context.params, _candidates(context.params)
    choice: str = params.ensemble.fallback
    routed = [name for name in params.systems if system_named(name).routing == "router"]
    share, by_share, scores = 1.0, dict[float, float](), dict[str, float]()
    if choice in ("blend", "auto") and routed and "backbone" in candidates:
        from domainmt.pipeline.fallback_blend import choose_share

        share, by_share = choose_share(params.baseline)
    if share == 1:  # which is concat
        del candidates["blend"]
    if choice == "auto" and routed and len(candidates) > 1:
        from domainmt.pipeline.fallback_trial import try_candidates

        scores = try_candidates(context, candidates, share, routed[0])
    if choice not in candidates:
        choice = max(scores, key=scores.__getitem__, default=_untried(candidates))
    share = share if choice == "blend" else 1.0
    log.info("The fallback is %s%s.", choice, f", at a share of {share}" if share < 1 else "")
    fields = {"model": choice, "share": share, "digest": digest(candidates[choice])}
    write_metadata(FALLBACK, _FORMAT, fields)
    context.run.set_tags({"fallback": choice})
    scores |= {f"share-{100 * tried:.0f}": score for tried, score in by_share.items()}
    return {"share": share, "bleu": {name: round(score, 2) for name, score in scores.items()}}


def chosen_fallback(context: Context) -> Path | Blend:
    """A model's folder, or a blend of the baseline. DVC follows it through the stored digest."""
    fields = read_metadata(FALLBACK, _FORMAT)
    if fields["model"] != "blend":
        return _FOLDERS[fields["model"]]
    from domainmt.pipeline.fallback_blend import way_back

    if not (folder := context.scratch / "way-back").exists():
        way_back(context.params.baseline).save(folder)
    return {folder: 1 - fields["share"]}


def _untried(candidates: dict[str, Path]) -> str:
    return "blend" if "blend" in candidates else "concat"


def _candidates(params: Params) -> dict[str, Path]:
    """The first wins a tie."""
    lacking = {
        "backbone": params.backbone.name == SCRATCH,
        "topic": not params.robust.models,
    }
    return {name: folder for name, folder in _FOLDERS.items() if not lacking.get(name)}
