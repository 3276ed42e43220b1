"""Vectors on a plane."""

import numpy as np

_DIMENSIONS = 50  # principal components that t-SNE starts from


def project(vectors: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """PCA and t-SNE coordinates, each (points, 2)."""
    from sklearn.decomposition import PCA
    from sklearn.manifold import TSNE
    from threadpoolctl import threadpool_limits

    distinct = len(np.unique(vectors, axis=0))
    if distinct < 2:
        origin = np.zeros((len(vectors), 2), np.float32)
        return origin, origin
    with threadpool_limits(1):  # the order in which threads add up would move the points
        components = PCA(min(_DIMENSIONS, *vectors.shape), random_state=seed).fit_transform(vectors)
        first = np.pad(components, ((0, 0), (0, 1)))[:, :2].astype(np.float32)
        if distinct < 10 or vectors.shape[1] < 2:  # too few for neighbourhoods
            return first, first
        perplexity = min(30, distinct / 4)
        tsne = TSNE(perplexity=perplexity, max_iter=500, angle=0.8, random_state=seed)
        return first, tsne.fit_transform(components)
