"""A frozen linear layer with LoRA adapters. All adapters' factors lie in one flat array."""

from collections.abc import Iterator

import numpy as np
from numpy import float32, ndarray

from domainmt.engines.native.families import Joined
from domainmt.engines.native.products import pack_linear, product
from domainmt.models.tuning import DOWN, UP, magnitude
from domainmt.models.weights import Weights
from domainmt.training.native.matrices import add_product
from domainmt.training.recipe import Recipe


class Adapted:
    """Each of the joined layers has an adapter of its own. Their factors begin at `first`."""

    def __init__(
        self, joined: Joined, weights: Weights, recipe: Recipe, int8: bool, first: int
    ) -> None:
        weight, bias = joined.read(weights)
        self._names, self._rank, (outputs, self._inputs) = joined.names, recipe.rank, weight.shape
        self._pack(weight, bias, int8)
        size = outputs // len(self._names)
        self._parts = [
            (
                slice(n * self._rank, (n + 1) * self._rank),
                own,
                recipe.scale * magnitude(weight[own]),
            )
            for n in range(len(self._names))
            for own in [slice(n * size, (n + 1) * size)]
        ]
        self._first, self._middle = first, first + len(self._names) * self._rank * self._inputs
        self.end = self._middle + self._rank * outputs

    def _pack(self, weight: ndarray, bias: ndarray, int8: bool) -> None:
        self._forwards = pack_linear(weight, bias, int8)
        self._backwards = pack_linear(weight.T, np.zeros(self._inputs, float32), int8)

    def start(self, flat: ndarray, rng: np.random.Generator) -> None:
        """As LoRA does: one factor is random, and the other stays zero."""
        down, _ = self._factors(flat)
        down[:] = rng.uniform(-1, 1, down.shape) / np.sqrt(self._inputs)

    def named(self, flat: ndarray) -> Iterator[tuple[str, ndarray]]:
        """Its factors, as a `Tuning` has them."""
        down, up = self._factors(flat)
        for name, (ranks, outputs, _) in zip(self._names, self._parts, strict=True):
            yield name + DOWN, down[ranks]
            yield name + UP, up[:, outputs].T

    def forward(self, flat: ndarray, inputs: ndarray) -> tuple[ndarray, ndarray]:
        """The outputs, and what passed between the factors."""
        down, up = self._factors(flat)
        outputs, low = product(self._forwards, inputs), np.zeros((len(inputs), len(down)), float32)
        add_product(low, inputs, down.T, 1)
        for ranks, own, scale in self._parts:
            add_product(outputs[:, own], low[:, ranks], up[:, own], scale)
        return outputs, low

    def backward(
        self, flat: ndarray, by_flat: ndarray, inputs: ndarray, low: ndarray, by_outputs: ndarray
    ) -> ndarray:
        """Add to `by_flat`, and give the gradient by the inputs."""
        (down, up), (by_down, by_up) = self._factors(flat), self._factors(by_flat)
        by_inputs, by_low = product(self._backwards, by_outputs), np.zeros_like(low)
        for ranks, own, scale in self._parts:
            add_product(by_low[:, ranks], by_outputs[:, own], up[:, own].T, scale)
            add_product(by_up[:, own], low[:, ranks].T, by_outputs[:, own], scale)
        add_product(by_inputs, by_low, down, 1)
        add_product(by_down, by_low.T, inputs, 1)
        return by_inputs

    def _factors(self, flat: ndarray) -> tuple[ndarray, ndarray]:
        """(layers * rank, inputs) and (rank, outputs)."""
        down, up = flat[self._first : self._middle], flat[self._middle : self.end]
        return down.reshape(-1, self._inputs), up.reshape(self._rank, -1)
