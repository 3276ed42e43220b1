"""Stored translations vote for the next token, wherever the decoder has been in a like state.

This is nearest-neighbour translation (Khandelwal et al. 2021) over the few pairs that were
retrieved for one sentence (Dai et al. 2023). The model's own distribution has one vote. A stored
token has `exp(weights · features)`, so the memory falls silent where nothing in it fits.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from domainmt.models.codec import Ids

NEIGHBOURS = 6  # stored states that vote at each step
_DIRECTIONS = 48
_RIDGE = 0.1  # of the mean variance
LEAST_SCORE = -30.0  # log-probabilities below it are all alike


class Weights(NamedTuple):
    """What each feature of a stored token adds to the logarithm of its votes."""

    trust: float  # of 1
    similarity: float  # of its pair's source to the sentence, from 0 to 1
    stored_score: float  # its log-probability in its own pair
    closeness: float  # the squared cosine of its state with the hypothesis's
    lag: float  # that cosine, less that of the nearest state
    score: float  # its log-probability here
    loss: float  # how far that is below its stored score: a sign that the sources differ just here


def _unit(rows: np.ndarray) -> np.ndarray:
    return np.asarray(rows / np.sqrt(np.einsum("ij,ij->i", rows, rows).clip(1e-12))[:, None])


class Whitening(NamedTuple):
    """A few directions hold most of the states' variance, and would decide every cosine."""

    mean: np.ndarray
    directions: np.ndarray  # (few, width)
    damping: np.ndarray  # what is taken away for each unit along a direction

    @classmethod
    def fit(cls, states: np.ndarray) -> Self:
        states = _unit(states)
        variances, directions = np.linalg.eigh(np.cov(states.T))
        few = min(_DIRECTIONS, len(variances) // 4)
        variances += _RIDGE * variances.mean()
        kept = np.sqrt(variances[:-few].mean() / variances[-few:])
        parts = states.mean(0), directions[:, -few:].T, (directions[:, -few:] * (1 - kept)).T
        return cls(*(np.ascontiguousarray(part, np.float32) for part in parts))

    def __call__(self, states: np.ndarray) -> np.ndarray:
        centred = _unit(states) - self.mean
        return _unit(centred - centred @ self.directions.T @ self.damping)


class Neighbours(NamedTuple):
    """The stored states nearest to each of some rows, the nearest first."""

    tokens: np.ndarray  # (rows, neighbours)
    cosines: np.ndarray
    facts: np.ndarray  # (rows, neighbours, 3)

    def features(self, scores: np.ndarray) -> np.ndarray:
        """(rows, neighbours, weights), given the model's log-probabilities of the tokens."""
        cosines, scores = self.cosines, np.maximum(scores, LEAST_SCORE)
        loss = np.minimum(scores - self.facts[..., 2], 0)
        own = np.square(np.maximum(cosines, 0)), cosines - cosines[:, :1], scores, loss
        return np.concatenate([self.facts, np.stack(own, -1)], -1)


@dataclass(frozen=True, eq=False)
class Guide:
    """The target tokens of the pairs that steer one sentence."""

    keys: np.ndarray  # (tokens, width): the whitened state before each
    tokens: np.ndarray
    facts: np.ndarray  # (tokens, 3): the features that no hypothesis changes
    whitening: Whitening
    weights: np.ndarray

    def nearest(self, states: np.ndarray) -> Neighbours:
        cosines = self.whitening(states) @ self.keys.T
        places = np.argsort(-cosines, 1)[:, :NEIGHBOURS]
        nearest = cosines[np.arange(len(places))[:, None], places]
        return Neighbours(self.tokens[places], nearest, self.facts[places])

    def votes(self, near: Neighbours, scores: np.ndarray) -> np.ndarray:
        """Each neighbour's. A token that the search has banned has none."""
        return np.asarray(np.exp(near.features(scores) @ self.weights) * (scores > LEAST_SCORE))

    def mix(self, near: Neighbours, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The neighbours' new log-probabilities, and what all other tokens of each row lose."""
        votes = self.votes(near, scores)
        same = near.tokens[:, :, None] == near.tokens[:, None, :]
        with np.errstate(divide="ignore"):
            own = np.log((same * votes[:, None, :]).sum(2))
        total = np.log1p(votes.sum(1))
        return np.logaddexp(scores, own) - total[:, None], total


class Steered(list[int]):
    """A source's ids, with its guide."""

    def __init__(self, source: Ids, guide: Guide) -> None:
        super().__init__(source)
        self.guide = guide


def guide_of(source: Ids) -> Guide | None:
    return source.guide if isinstance(source, Steered) else None
