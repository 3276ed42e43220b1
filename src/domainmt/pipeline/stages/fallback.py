"""Settle which model translates text that is far from every cluster."""

import logging

from domainmt.evaluation.systems import system_named
from domainmt.pipeline.context import Context, Metrics
from domainmt.pipeline.fallback_choice import candidates_of, store_choice

log = logging.getLogger(__name__)


def run(context: Context) -> Metrics:
    params, candidates = context.params, candidates_of(context.params)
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
        untried = "blend" if "blend" in candidates else "concat"
        choice = max(scores, key=scores.__getitem__, default=untried)
    share = share if choice == "blend" else 1.0
    log.info("The fallback is %s%s.", choice, f", at a share of {share}" if share < 1 else "")
    store_choice(choice, share)
    context.run.set_tags({"fallback": choice})
    scores |= {f"share-{100 * tried:.0f}": score for tried, score in by_share.items()}
    return {"share": share, "bleu": {name: round(score, 2) for name, score in scores.items()}}
