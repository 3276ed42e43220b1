"""Weighted means of states from the native engine's encoder, which pads nothing."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from domainmt.compute import hardware
from domainmt.compute.batches import by_length
from domainmt.engines.native.network import Encoder
from domainmt.engines.native.sharing import tables
from domainmt.models.backbone import Backbone, Tuned
from domainmt.models.codec import Ids

_TOKENS = 256  # in a batch; a larger one outgrows the cache


class NativeMeans:
    def __init__(self, backbone: Backbone, layer: int, token_weights: np.ndarray) -> None:
        weights = backbone.weights()
        [table] = tables(weights, "encoder")
        self._encoder = Encoder(Tuned(backbone), weights, table, int8=True, layers=layer)
        self._weights, self._width = token_weights, backbone.width

    def __call__(self, sources: Sequence[Ids]) -> np.ndarray:
        vectors = np.empty((len(sources), self._width), np.float32)

        def fill(rows: np.ndarray) -> None:
            vectors[rows] = self._means([sources[row] for row in rows])

        batches = by_length([len(ids) for ids in sources], _TOKENS)
        if (threads := min(hardware.cores(), len(batches))) < 2:
            list(map(fill, batches))
        else:
            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(fill, batches))
        return vectors

    def _means(self, sources: Sequence[Ids]) -> list[np.ndarray]:
        states, means = self._encoder.states(sources), []
        lengths = np.sqrt(np.einsum("ti,ti->t", states, states)).clip(1e-12)
        first = 0
        for ids in sources:
            rows, weights = slice(first, first + len(ids)), self._weights[ids]
            shares = weights / lengths[rows] / max(weights.sum(), 1e-9)
            means.append(np.einsum("t,ti->i", shares, states[rows]))
            first = rows.stop
        return means
