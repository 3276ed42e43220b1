"""Learning-rate schedules."""

import math
from collections.abc import Sequence

from domainmt.training.recipe import Recipe

PLATEAU_CHECKS = 3


def warmup_updates(recipe: Recipe, total: int) -> int:
    return max(1, round(recipe.warmup * total if recipe.warmup < 1 else recipe.warmup))


def learning_rate(recipe: Recipe, update: int, total: int, dev_losses: Sequence[float]) -> float:
    """The rate for `update`, counted from 1, of `total`, after the dev checks so far."""
    warmup = warmup_updates(recipe, total)
    if update <= warmup:
        return recipe.rate * update / warmup
    match recipe.schedule:
        case "linear":
            return recipe.rate * (total - update + 1) / (total - warmup + 1)
        case "inverse-sqrt":
            return recipe.rate * math.sqrt(warmup / update)
        case "plateau":
            return recipe.rate / 2 ** _plateaus(dev_losses)
        case "constant":
            return recipe.rate


def _plateaus(dev_losses: Sequence[float]) -> int:
    best, stalled, plateaus = math.inf, 0, 0
    for loss in dev_losses:
        stalled = 0 if loss < best else stalled + 1
        best = min(best, loss)
        if stalled == PLATEAU_CHECKS:
            stalled, plateaus = 0, plateaus + 1
    return plateaus
