"""How many updates a run gets, and how experts share them."""

import math
from collections.abc import Sequence

import numpy as np

from domainmt.training.examples import Examples
from domainmt.training.recipe import Recipe


def total_updates(examples: Examples, recipe: Recipe) -> int:
    batches = len(examples.batches(recipe.batch_tokens))
    return math.ceil(recipe.epochs * batches / recipe.accumulate)


def share_updates(total: int, parts: Sequence[Examples], recipe: Recipe) -> list[int]:
    """Split `total` by the parts' sizes, exactly, so that k experts train as long as one model."""
    sizes = np.array([len(part.batches(recipe.batch_tokens)) for part in parts])
    ends = np.round(total * sizes.cumsum() / max(1, sizes.sum())).astype(int)
    return list(np.diff(ends, prepend=0).tolist())
