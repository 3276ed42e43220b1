"""Cutting a document where its domain changes."""

import numpy as np

from domainmt.domains.router import Routed

# One sentence can be wrong with any confidence, so none counts for more than these odds.
_LEAST_PROBABILITY = 0.02
_SWITCH = 8.0  # the evidence, in nats, that a change of domain must bring
_STRANGE_POWER = 2  # strangeness is uniform in known text, and taken to go as this power in other


def likeliest_states(sentences: Routed, rows: slice, *, strange: bool) -> np.ndarray:
    """A cluster for each of one document's sentences, by Viterbi's algorithm.

    With `strange` there is one more state, numbered k, for a stretch that fits no cluster.
    """
    likelihoods = sentences.probabilities[rows]
    if strange:
        density = (_STRANGE_POWER + 1) * sentences.strangeness[rows] ** _STRANGE_POWER
        likelihoods = np.column_stack([likelihoods, density / likelihoods.shape[1]])
    evidence = np.log(likelihoods + _LEAST_PROBABILITY)
    best = evidence.copy()  # of the paths that end in each state
    for row in range(1, len(best)):
        best[row] += np.maximum(best[row - 1], best[row - 1].max() - _SWITCH)
    states = best.argmax(1)
    for row in reversed(range(len(best) - 1)):
        if best[row, states[row + 1]] >= best[row].max() - _SWITCH:
            states[row] = states[row + 1]
    return np.asarray(states)
