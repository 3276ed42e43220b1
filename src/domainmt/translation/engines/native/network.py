"""A Transformer's encoder and decoder, between the embeddings and the output layer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from domainmt.translation.engines.native.cache import Cache
from domainmt.translation.engines.native.layers import Attention, Linear, Lists

Function = Callable[[ndarray], ndarray]


@dataclass(frozen=True)
class Block:
    """Attention, or a feed-forward network, with its norm and the connection around it."""

    norm: Function
    norm_first: bool
    into: Linear
    out: Function

    def enter(self, states: ndarray) -> ndarray:
        return self.into(self.norm(states) if self.norm_first else states)

    def leave(self, states: ndarray, inner: ndarray) -> ndarray:
        states += self.out(inner)
        return states if self.norm_first else self.norm(states)


@dataclass(frozen=True)
class Layer:
    own: Block  # self-attention: it gives queries, keys and values
    feed_forward: Block


@dataclass(frozen=True)
class DecoderLayer(Layer):
    cross: Block  # it gives queries
    source: Linear  # keys and values


@dataclass(frozen=True)
class Stack:
    head_width: int
    embedding_scale: float
    positions: ndarray | None  # (position, width), added to the embeddings
    bias: ndarray  # (heads, distances), added to self-attention's scores
    first_norm: Function
    last_norm: Function

    def start(self, embeddings: ndarray, positions: ndarray) -> ndarray:
        states = embeddings * self.embedding_scale
        if self.positions is not None:
            states += self.positions[positions]
        return self.first_norm(states)


@dataclass(frozen=True)
class Network:
    encoder: Stack
    encoder_layers: Sequence[Layer]
    decoder: Stack
    decoder_layers: Sequence[DecoderLayer]
    output_scale: float

    def new_cache(self, slots: int) -> Cache:
        width = len(self.decoder.bias) * self.decoder.head_width
        return Cache(len(self.decoder_layers), width, slots)

    def encode(self, cache: Cache, embeddings: ndarray, sources: Sequence[Sequence[int]]) -> None:
        """Fill the slots of `sources`, whose embeddings come one after another."""
        stack, (slots, bounds) = self.encoder, Lists.of(sources)
        rows, owners = np.arange(len(slots)), np.arange(len(sources)).repeat(np.diff(bounds))
        positions = rows - bounds[owners]
        attention = Attention(Lists(rows, bounds), owners, positions, stack.bias)
        states = stack.start(embeddings, positions)
        for layer in self.encoder_layers:
            projected = layer.own.enter(states)
            states = layer.own.leave(states, attention(projected, projected, stack.head_width))
            states = layer.feed_forward.leave(states, layer.feed_forward.enter(states))
        states = stack.last_norm(states)
        for reader, stored in zip(self.decoder_layers, cache.stored, strict=True):
            stored[slots] = reader.source(states)

    def step(
        self,
        cache: Cache,
        embeddings: ndarray,
        histories: Sequence[Sequence[int]],
        sources: Sequence[Sequence[int]],
        owners: ndarray,
    ) -> ndarray:
        """The states that predict each row's next token.

        A row's history ends in the slot to fill, and its owner is one of the `sources`.
        """
        stack, past = self.decoder, Lists.of(histories)
        slots, positions = past.flat[past.bounds[1:] - 1], np.diff(past.bounds) - 1
        own = Attention(past, np.arange(len(slots)), positions, stack.bias)
        unbiased = np.zeros((len(stack.bias), 1), np.float32)
        cross = Attention(Lists.of(sources), owners, positions, unbiased)
        states = stack.start(embeddings, positions)
        for layer, stored in zip(self.decoder_layers, cache.stored, strict=True):
            projected = layer.own.enter(states)
            stored[slots] = projected[:, -stored.shape[1] :]
            states = layer.own.leave(states, own(projected, stored, stack.head_width))
            queries = layer.cross.enter(states)
            states = layer.cross.leave(states, cross(queries, stored, stack.head_width))
            states = layer.feed_forward.leave(states, layer.feed_forward.enter(states))
        return stack.last_norm(states) * self.output_scale
