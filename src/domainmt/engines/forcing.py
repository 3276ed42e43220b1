"""Running a pair through a model, which is given the target and need not search for it."""

from collections.abc import Iterator, Sequence

import numpy as np

from domainmt.engines.base import Encoded, SteerableEngine

FORCED_TOKENS = 256  # in a batch


def force(
    engine: SteerableEngine, pairs: Sequence[Encoded]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each pair, the state before each target token, and that token's log-probability."""
    states = engine.forced_states(pairs)
    scores = engine.scores(states, np.concatenate([pair.target for pair in pairs])[:, None])[:, 0]
    return zip(by_pair(states, pairs), by_pair(scores, pairs), strict=True)


def by_pair(rows: np.ndarray, pairs: Sequence[Encoded]) -> list[np.ndarray]:
    """From a row for each token of their targets."""
    return np.split(rows, np.cumsum([len(pair.target) for pair in pairs[:-1]], dtype=int))
