"""Weighted means of states from the native engine's encoder, which pads nothing."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch

from domainmt.compute.batches import by_length
from domainmt.engines.native.families import read_encoder
from domainmt.models.codec import Ids

_TOKENS = 256  # in a batch; a larger one outgrows the cache


class NativeMeans:
    def __init__(self, encoder: Any, config: Any, token_weights: np.ndarray) -> None:
        self._encoder = read_encoder(encoder, config, int8=True, last_norm=False)
        self._weights, self._width = token_weights, config.hidden_size

    def __call__(self, sources: Sequence[Ids]) -> np.ndarray:
        vectors = np.empty((len(sources), self._width), np.float32)

        def fill(rows: np.ndarray) -> None:
            vectors[rows] = self._means([sources[row] for row in rows])

        batches = by_length([len(ids) for ids in sources], _TOKENS)
        if (threads := min(torch.get_num_threads(), len(batches))) < 2:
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
