"""What the training loop asks of a model, and who does it."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from domainmt.compute.ranks import Ranks
from domainmt.engines.base import Engine
from domainmt.engines.choice import is_native
from domainmt.models.backbone import Backbone
from domainmt.models.tuning import Arrays
from domainmt.training.checkpoint import Resumable
from domainmt.training.examples import Examples
from domainmt.training.recipe import Recipe


class Learner(Resumable, Protocol):
    def backward(
        self, examples: Examples, batches: Sequence[np.ndarray], tokens: int, seed: int
    ) -> list[float]:
        """Give the weights the gradient of the loss over `tokens`. Its terms are returned."""
        ...

    def update(self, rate: float, ranks: Ranks) -> None:
        """A step of Adam, by the ranks' summed gradient, which is first clipped."""
        ...

    def dev_loss(self, dev: Examples) -> float:
        """The training objective, for each target token."""
        ...

    def engine(self) -> Engine: ...

    def snapshot(self) -> Arrays:
        """A copy of the weights, as a `Tuning` has them."""
        ...


def trains_natively(backbone: Backbone, recipe: Recipe) -> bool:
    plain = recipe.method == "lora" and recipe.dropout == 0 and recipe.precision != "bfloat16"
    return plain and not backbone.fused_sides and is_native(backbone)


def learner_for(backbone: Backbone, recipe: Recipe) -> Learner:
    if trains_natively(backbone, recipe):
        from domainmt.training.native.learner import NativeLearner

        return NativeLearner(backbone, recipe)
    from domainmt.training.pytorch import TorchLearner

    return TorchLearner(backbone, recipe)
