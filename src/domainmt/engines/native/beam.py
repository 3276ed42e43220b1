"""The search for one sentence. With an infinite margin it is that of transformers' `generate`.

Its hypotheses are a tree of nodes, and the live ones are the last that were added.
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy import ndarray

from domainmt.engines.base import Finished, Hypotheses, Search, copyable, output_limit
from domainmt.engines.native.kernels import NEVER
from domainmt.engines.native.voting import Voters
from domainmt.engines.steering import guide_of
from domainmt.models.codec import Codec, Ids

_NODE = np.dtype([("token", "i8"), ("parent", "i8"), ("slot", "i8"), ("score", "f8")])
_ENDED = np.dtype([("node", "i8"), ("score", "f8"), ("merit", "f8")])  # by the length's penalty
# The first live node and the one after the last, the tokens that each has, and their limit.
_PROGRESS = np.dtype([(name, "i8") for name in ("first", "end", "length", "limit")])


class Rules(NamedTuple):
    """A `Search`, and the tokens that a translation starts and ends with."""

    beam: int
    length_penalty: float
    no_repeat_ngram: int
    margin: float
    start: ndarray
    eos: int

    @classmethod
    def of(cls, search: Search, codec: Codec) -> Self:
        penalty, margin = float(search.length_penalty), min(float(search.margin), -NEVER)
        start = np.array(codec.framing.decoder_start, np.int64)
        return cls(search.beam, penalty, search.no_repeat_ngram, margin, start, codec.eos)


class Beam(NamedTuple):
    source: ndarray  # its slots in the cache
    changed: ndarray  # tokens that are always scored, even if the shortlist lacks them
    changes: ndarray  # what is added to their log-probabilities
    voters: Voters
    nodes: Any
    ended: Any  # the best finished hypotheses, in no order
    progress: Any

    @classmethod
    def begin(
        cls, source: Ids, slots: ndarray, borrowed: Ids, search: Search, codec: Codec
    ) -> Self:
        copied = copyable(source, codec) if search.copy_penalty != 1 else []
        changes = (
            dict.fromkeys(borrowed, 0.0)
            | dict.fromkeys(copied, math.log(search.copy_penalty))
            | {token: NEVER for token in (codec.unk, codec.pad) if token is not None}
        )
        start, limit = codec.framing.decoder_start, output_limit(len(source), codec)
        nodes = np.empty(len(start) + search.beam * max(limit, 1), _NODE)
        nodes[0] = start[0], -1, -1, 0
        return cls(
            slots,
            np.fromiter(changes, np.int64),
            np.fromiter(changes.values(), np.float32),
            Voters.of(guide_of(source)),
            nodes,
            np.array([(-1, 0, NEVER)] * search.beam, _ENDED),
            np.array([(0, 1, 1, len(start) + limit)], _PROGRESS),
        )

    def stop(self) -> ndarray:
        """The slots that it gives back."""
        first, _, length, limit = self.progress.item()
        self.progress[0] = first, first, length, limit
        return np.concatenate([self.source, self.nodes["slot"][:first]])

    def found(self, start_tokens: int) -> Hypotheses:
        nodes, found = self.nodes[: self.progress.item()[1]].tolist(), []
        for node, score, _ in sorted(self.ended.tolist(), key=lambda each: -each[2]):
            tokens = []
            while node >= 0:
                token, node, _, _ = nodes[node]
                tokens.append(token)
            if tokens:
                found.append(Finished(tokens[::-1][start_tokens:], score))
        return found
