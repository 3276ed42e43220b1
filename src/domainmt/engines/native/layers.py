"""A network's frozen parts, as arrays that compiled code can read."""

from collections.abc import Sequence
from enum import IntEnum
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
from numba.typed import List
from numpy import ndarray

from domainmt.engines.native.compiling import compiled
from domainmt.engines.native.products import NO_LINEAR, Linear
from domainmt.engines.native.sparse import NO_RECTIFIED, Rectified


class Kind(IntEnum):
    """What a block does between its two linear layers."""

    SELF_ATTENTION = 0
    CROSS_ATTENTION = 1
    RELU = 2
    SILU = 3
    GELU = 4
    GELU_BY_TANH = 5


class Norm(NamedTuple):
    gain: ndarray  # empty if there is no norm
    shift: ndarray
    epsilon: float
    centre: bool  # T5's does not


NO_NORM = Norm(np.empty(0, np.float32), np.empty(0, np.float32), 0.0, False)


class Block(NamedTuple):
    """Attention or a feed-forward network, with its norm and the connection around it.

    Compiled code needs all blocks to have one type, so a part that one lacks is empty.
    """

    kind: Kind
    norm: Norm
    norm_first: bool
    into: Linear  # to queries, keys and values; to queries; or to units, and any gates after them
    out: Linear = NO_LINEAR
    rectified: Rectified = NO_RECTIFIED  # in place of `out`
    source: Linear = NO_LINEAR  # to the keys and values of cross-attention
    gated: bool = False


class Stack(NamedTuple):
    """What an encoder or a decoder has besides its blocks."""

    head_width: int
    embedding_scale: float
    positions: ndarray  # (position, width), added to the embeddings; or empty
    bias: ndarray  # (heads, distances), added to self-attention's scores
    first_norm: Norm
    last_norm: Norm


def listed(items: Sequence[Any], after: Any = None) -> Any:
    """Unlike a tuple, it takes no time to hand to compiled code, and has one type at any length."""
    made = _list_of(items[0]) if after is None else after
    for item in items[after is None :]:
        _append(made, item)
    return made


# `List`'s own methods would be compiled anew in each process.
@compiled
def _list_of(item: Any) -> Any:
    made = List()
    made.append(item)
    return made


@compiled
def _append(items: Any, item: Any) -> None:
    items.append(item)


class Sight(NamedTuple):
    """Each row attends to the slots from its start to its end."""

    slots: ndarray
    starts: ndarray
    ends: ndarray


class Rows(NamedTuple):
    """The tokens that go through a network together."""

    tokens: ndarray
    positions: ndarray  # of each in its own sentence
    own: Sight
    cross: Sight


class Texts(NamedTuple):
    """Sentences, one after another."""

    tokens: ndarray
    positions: ndarray
    bounds: ndarray  # (sentences + 1,)

    @classmethod
    def of(cls, sentences: Sequence[Sequence[int]]) -> Self:
        lengths = list(map(len, sentences))
        tokens, bounds = np.fromiter(chain(*sentences), np.int64), np.cumsum([0, *lengths])
        return cls(tokens, np.arange(len(tokens)) - bounds[:-1].repeat(lengths), bounds)

    def sight(self, seen: "Texts") -> Sight:
        """Each token sees the whole of its sentence's counterpart."""
        lengths = self.bounds[1:] - self.bounds[:-1]
        starts, ends = seen.bounds[:-1].repeat(lengths), seen.bounds[1:].repeat(lengths)
        return Sight(np.arange(len(seen.tokens)), starts, ends)
