"""The word and topic embeddings that training starts from."""

import numpy as np
from scipy.sparse import csr_array
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from domainmt.topics.settings import TopicSettings

_SHARPNESS = 6.0  # a topic's log-odds for a word at its centre, over one at right angles to it


def starting_point(
    sample: csr_array, embeddings: np.ndarray | None, settings: TopicSettings
) -> tuple[np.ndarray, np.ndarray]:
    """rho and alpha, from (passages, vocabulary) counts and any (vocabulary, width) embeddings."""
    rng = np.random.default_rng(settings.seed)
    rho, alpha = (
        rng.uniform(-1, 1, (rows, settings.dimensions)) / settings.dimensions**0.5
        for rows in (sample.shape[1], settings.k)
    )
    if settings.start == "random":
        return rho, alpha

    frequency = sample.sum(0) + 1
    if embeddings is None:
        idf = np.log((sample.shape[0] + 1) / ((sample > 0).sum(0) + 1))
        features = normalize(sample.log1p() * idf.astype(np.float32)).T
    else:
        features = normalize(embeddings - embeddings.mean(0))
    rank = min(settings.dimensions - 1, *features.shape)
    left, strengths, _ = randomized_svd(features, rank, n_iter=2, random_state=settings.seed)
    vectors = normalize(left * strengths)
    vectors = normalize(vectors - vectors.mean(0))
    kmeans = KMeans(settings.k, n_init=1, random_state=settings.seed)
    centres = normalize(kmeans.fit(vectors, sample_weight=frequency).cluster_centers_)

    rho, alpha = rho / 10, alpha / 10
    rho[:, 1 : rank + 1] += vectors * _SHARPNESS**0.5
    alpha[:, 1 : rank + 1] += centres * _SHARPNESS**0.5
    # The model has no bias, so one dimension starts as what all topics share: frequency.
    rho[:, 0], alpha[:, 0] = np.log(frequency) - np.log(frequency).mean(), 1
    return rho, alpha
