"""A network's frozen parts, as arrays that compiled code can read."""

from collections.abc import Sequence
from enum import IntEnum
from itertools import accumulate, chain
from typing import Any, NamedTuple, Self

import numpy as np
from numba.typed import List
from numpy import ndarray

from domainmt.engines.native.compiling import compiled
from domainmt.engines.native.products import NO_LINEAR, NO_RECTIFIED, Linear, Rectified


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


def listed(blocks: Sequence[Block]) -> Any:
    """Unlike a tuple, it takes no time to hand to compiled code, and has one type at any length."""
    made = _list_of(blocks[0])
    for block in blocks[1:]:
        _append(made, block)
    return made


# `List`'s own methods would be compiled anew in each process.
@compiled
def _list_of(block: Block) -> Any:
    made = List()
    made.append(block)
    return made


@compiled
def _append(blocks: Any, block: Block) -> None:
    blocks.append(block)


class Lists(NamedTuple):
    """Lists of whole numbers, one after another."""

    flat: ndarray
    bounds: ndarray

    @classmethod
    def of(cls, lists: Sequence[Any]) -> Self:
        bounds = np.array([0, *accumulate(map(len, lists))])
        return cls(np.fromiter(chain.from_iterable(lists), np.int64, bounds[-1]), bounds)


class Sight(NamedTuple):
    """The slots that each row attends to."""

    lists: Lists
    owners: ndarray  # each row's list
