"""How unlike the clustered text a sentence or a document is."""

from dataclasses import dataclass

import numpy as np

from domainmt.domains.vectors import unit_length


@dataclass(frozen=True)
class Spread:
    """How the known sentences lie around the centres of their clusters."""

    centre: np.ndarray  # (width,)
    scale: np.ndarray  # (width,)
    whitening: np.ndarray  # (width, width)
    centres: np.ndarray  # (k, width), whitened

    def features(self, vectors: np.ndarray) -> np.ndarray:
        """(rows, width + 1). Their mean over a unit is all that `distances` needs."""
        points = unit_length((vectors - self.centre) / self.scale) @ self.whitening
        return np.column_stack([points, (points**2).sum(1)])

    def distances(
        self, features: np.ndarray, sizes: np.ndarray, clusters: np.ndarray, cosines: np.ndarray
    ) -> np.ndarray:
        """(units, 3): three ways of being far from one's cluster, each of which misses some text.

        They are the angle in the router's space, the sentences' mean squared Mahalanobis distance,
        and the part of that in which they all stray in the same direction.
        """
        points, squares, centres = features[:, :-1], features[:, -1], self.centres[clusters]
        of_mean = ((points - centres) ** 2).sum(1)
        apart = of_mean + squares - (points**2).sum(1)
        together = np.where(sizes > 1, (sizes * of_mean - apart) / (sizes - 1).clip(1), 0)
        return np.column_stack([1 - cosines, apart, together])


@dataclass(frozen=True)
class Norms:
    """The distances of held-out known units, for a few numbers of sentences."""

    sizes: np.ndarray  # (sizes,)
    weights: np.ndarray  # (sizes, 3), which give the three distances the same spread
    quantiles: np.ndarray  # (sizes, steps), of their weighted sum

    def rank(self, distances: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """The share of known units of the nearest size that lie nearer than each of these."""
        nearest = np.abs(np.log(sizes[:, None] / self.sizes)).argmin(1)
        sums, shares = (distances * self.weights[nearest]).sum(1), np.empty(len(sizes))
        steps = np.linspace(0, 1, self.quantiles.shape[1])
        for size in np.unique(nearest):
            shares[nearest == size] = np.interp(sums[nearest == size], self.quantiles[size], steps)
        return shares
