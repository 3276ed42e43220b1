"""Each thread takes a share of the pairs all the way through the model and back."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from domainmt.compute import hardware
from domainmt.compute.ranks import Ranks
from domainmt.engines.base import Engine
from domainmt.engines.choice import trial_engine
from domainmt.models.backbone import Backbone, Tuned
from domainmt.models.tuning import Arrays, Tuning
from domainmt.training.examples import Examples
from domainmt.training.native.adam import Adam
from domainmt.training.native.network import Network
from domainmt.training.recipe import Recipe

_INT8_WIDTH = 256  # in a narrower model, rounding costs more time than it saves
# Of both sides, in one pass. With fewer, reading the weights takes longer than multiplying them.
_FEWEST_TOKENS, _MOST_TOKENS = 96, 640


class NativeLearner(Adam):
    def __init__(self, backbone: Backbone, recipe: Recipe) -> None:
        self._backbone, self._scale = backbone, recipe.scale
        by_default = recipe.precision == "auto" and backbone.width >= _INT8_WIDTH
        self._network = Network(backbone, recipe, recipe.precision == "int8" or by_default)
        super().__init__(self._network.size)
        self.gradient, rng = np.zeros_like(self.flat), np.random.default_rng(recipe.seed)
        for layer in self._network.layers.values():
            layer.start(self.flat, rng)

    def backward(
        self, examples: Examples, batches: Sequence[np.ndarray], tokens: int, seed: int
    ) -> list[float]:
        results = self._run(examples, np.concatenate([np.empty(0, int), *batches]), learning=True)
        total = results[0][1]
        for _, other in results[1:]:
            total += other
        self.gradient = np.divide(total, tokens, out=total)
        return [loss for loss, _ in results]

    def update(self, rate: float, ranks: Ranks) -> None:
        ranks.sum_in_place([self.gradient])
        self.step(self.gradient, rate)

    def dev_loss(self, dev: Examples) -> float:
        every = np.arange(len(dev))
        losses = (loss for loss, _ in self._run(dev, every, learning=False))
        return sum(losses) / dev.target_tokens(every)

    def engine(self) -> Engine:
        return trial_engine(Tuned(self._backbone, [(Tuning(self.snapshot(), self._scale), 1)]))

    def snapshot(self) -> Arrays:
        layers = self._network.layers.values()
        return {name: own.copy() for layer in layers for name, own in layer.named(self.flat)}

    def _run(
        self, examples: Examples, rows: np.ndarray, learning: bool
    ) -> list[tuple[float, np.ndarray]]:
        """Each thread's summed loss, and its gradient if it is `learning`."""
        sides = examples.sources(rows), examples.targets(rows)
        tokens = sum(len(ids) for side in sides for ids in side)
        threads = max(1, min(hardware.cores(), len(rows), tokens // _FEWEST_TOKENS))
        passes = min(len(rows), threads * math.ceil(tokens / threads / _MOST_TOKENS))

        def work(thread: int) -> tuple[float, np.ndarray]:
            loss, by_flat = 0.0, np.zeros(len(self.flat) * learning, np.float32)
            for n in range(thread, passes, threads):
                pairs = (side[n::passes] for side in sides)
                loss += self._network.loss(self.flat, by_flat if learning else None, *pairs)
            return loss, by_flat

        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(work, range(threads)))
