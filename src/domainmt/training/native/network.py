"""A pass of some pairs through a model with adapters, and the way back.

A step takes states. It gives new ones, and a function from their gradient to that of those taken.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy import float32, ndarray

from domainmt.engines.native.families import Plan, bias_of, read_side
from domainmt.engines.native.layers import Kind, Norm, Stack, Texts
from domainmt.engines.native.sharing import tables
from domainmt.models.backbone import Backbone
from domainmt.models.codec import Ids
from domainmt.training.native import derivatives
from domainmt.training.native.adapted import Adapted
from domainmt.training.native.attention import Pattern, attend, through_attention
from domainmt.training.native.loss import OutputLoss
from domainmt.training.native.rectifying import FromUnits, IntoUnits
from domainmt.training.recipe import Recipe

Stepped = tuple[ndarray, Callable[[ndarray], ndarray]]
Step = Callable[[ndarray], Stepped]


class Network:
    def __init__(self, backbone: Backbone, recipe: Recipe, int8: bool) -> None:
        weights, settings = backbone.weights(), backbone.settings
        self._start = backbone.codec.framing.decoder_start
        *self._tables, output = tables(weights, "encoder", "decoder", "output")
        bias = bias_of(weights, "final_logits_bias", len(output))
        self._loss = OutputLoss(output, bias, int8, recipe.label_smoothing)
        self._sides = (
            read_side(settings, weights, "encoder"),
            read_side(settings, weights, "decoder"),
        )
        self.layers, self.size = {}, 0
        for plan in (plan for _, plans in self._sides for plan in plans):
            into, out = (IntoUnits, FromUnits) if int8 and plan.rectifies else (Adapted, Adapted)
            for joined, kind in ((plan.into, into), (plan.source, Adapted), (plan.out, out)):
                if joined:
                    self.layers[joined] = kind(joined, weights, recipe, int8, self.size)
                    self.size = self.layers[joined].end

    def loss(
        self, flat: ndarray, by_flat: ndarray | None, sources: Sequence[Ids], targets: Sequence[Ids]
    ) -> float:
        """Summed over the target tokens. Its gradient is added to `by_flat`, if there is one."""
        source, fed = Texts.of(sources), Texts.of([[*self._start, *ids[:-1]] for ids in targets])
        (encoder, decoder), (source_table, target_table) = self._sides, self._tables
        encoding = _Pass(self, flat, by_flat, encoder[0], source)
        encoded, through_encoder = encoding.run(source_table, encoder[1])
        given = _Source(source, encoded, np.zeros_like(encoded))
        decoding = _Pass(self, flat, by_flat, decoder[0], fed, given)
        states, through_decoder = decoding.run(target_table, decoder[1])

        predicts, by_states = fed.positions >= len(self._start) - 1, np.zeros_like(states)
        loss, by_states[predicts] = self._loss(states[predicts], Texts.of(targets).tokens)
        if by_flat is not None:
            through_decoder(by_states)
            through_encoder(given.by_states)
        return loss


@dataclass(frozen=True)
class _Source:
    texts: Texts
    states: ndarray
    by_states: ndarray


@dataclass(frozen=True)
class _Pass:
    """Through the encoder or, with a `source`, the decoder."""

    network: Network
    flat: ndarray
    by_flat: Any  # None if there is no way back
    stack: Stack
    texts: Texts
    source: _Source | None = None

    def run(self, table: ndarray, plans: Sequence[Plan]) -> Stepped:
        stack, texts = self.stack, self.texts
        states = table[texts.tokens] * float32(stack.embedding_scale)
        if len(stack.positions):
            states += stack.positions[texts.positions]
        steps: list[Step] = [partial(self._block, plan) for plan in plans]
        return _chain([*steps, partial(_norm, stack.last_norm)], _norm(stack.first_norm, states)[0])

    def _block(self, plan: Plan, states: ndarray) -> Stepped:
        between = self._attention if plan.kind <= Kind.CROSS_ATTENTION else _activation
        into, out = (partial(self._linear, self.network.layers[x]) for x in (plan.into, plan.out))
        steps: list[Step] = [into, partial(between, plan), out]
        if isinstance(self.network.layers[plan.into], IntoUnits):
            steps = [into, out]
        norm = partial(_norm, plan.norm)
        if plan.norm_first:
            return _around([norm, *steps], states)
        return _chain([partial(_around, steps), norm], states)

    def _linear(self, layer: Adapted, inputs: ndarray) -> Stepped:
        outputs, low = layer.forward(self.flat, inputs)
        return outputs, partial(layer.backward, self.flat, self.by_flat, inputs, low)

    def _attention(self, plan: Plan, asking: ndarray) -> Stepped:
        bounds, bias, source = self.texts.bounds, self.stack.bias, self.source
        seen, through_source = asking, None
        pattern = Pattern(bounds, bounds, bias, self.stack.head_width, causal=bool(source))
        if source and plan.source:
            seen, through_source = self._linear(self.network.layers[plan.source], source.states)
            unbiased = np.zeros((len(bias), 1), float32)
            pattern = pattern._replace(seen=source.texts.bounds, bias=unbiased, causal=False)
        outputs, weights = attend(pattern, asking, seen)

        def back(by_outputs: ndarray) -> ndarray:
            by_asking = np.zeros_like(asking)
            by_seen = np.zeros_like(seen) if through_source else by_asking
            through_attention(pattern, asking, seen, weights, by_outputs, by_asking, by_seen)
            if source and through_source:
                np.add(source.by_states, through_source(by_seen), out=source.by_states)
            return by_asking

        return outputs, back


def _norm(norm: Norm, inputs: ndarray) -> Stepped:
    if not len(norm.gain):
        return inputs, lambda by_outputs: by_outputs
    return derivatives.normalise(norm, inputs), partial(derivatives.through_norm, norm, inputs)


def _activation(plan: Plan, inputs: ndarray) -> Stepped:
    given = plan.kind, plan.gated, inputs
    return derivatives.activate(*given), partial(derivatives.through_activation, *given)


def _chain(steps: Iterable[Step], states: ndarray) -> Stepped:
    backs = []
    for step in steps:
        states, back = step(states)
        backs.append(back)
    return states, partial(reduce, lambda gradient, back: back(gradient), backs[::-1])


def _around(steps: Iterable[Step], states: ndarray) -> Stepped:
    """With a residual connection."""
    changes, back = _chain(steps, states)
    return np.add(changes, states, out=changes), lambda by_sum: back(by_sum) + by_sum
