"""The word and topic embeddings that training starts from."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

from domainmt.topics.settings import TopicSettings

_SHARPNESS = 12.0  # a topic's log-odds for a word at its centre, over one at right angles to it
_BALANCING_ROUNDS = 20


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
    with threadpool_limits(1):  # the order in which threads add up would change the clusters
        vectors = _word_vectors(sample, embeddings, settings)
        kmeans = KMeans(settings.k, n_init=1, random_state=settings.seed)
        centres = normalize(kmeans.fit(vectors, sample_weight=frequency).cluster_centers_)
    rho, alpha, filled = rho / 10, alpha / 10, slice(1, 1 + vectors.shape[1])
    rho[:, filled] += vectors * _SHARPNESS**0.5
    alpha[:, filled] += centres * _SHARPNESS**0.5
    # The model has no bias, so the first dimension, which all topics share, stands in for one.
    rho[:, 0], alpha[:, 0] = _bias(alpha[:, 1:] @ rho[:, 1:].T, frequency), 1
    return rho, alpha


def _word_vectors(
    sample: csr_array, embeddings: np.ndarray | None, settings: TopicSettings
) -> np.ndarray:
    """Of unit length: the principal components of the embeddings, or else of TF-IDF."""
    if embeddings is None:
        idf = np.log((sample.shape[0] + 2) / ((sample > 0).sum(0) + 1))
        features = normalize(sample.log1p() * idf.astype(np.float32)).T
    else:
        features = normalize(embeddings - embeddings.mean(0))
    rank = min(settings.dimensions - 1, *features.shape)
    left, strengths, _ = randomized_svd(features, rank, n_iter=2, random_state=settings.seed)
    vectors = normalize(left * strengths)
    return np.asarray(normalize(vectors - vectors.mean(0)))


def _bias(logits: np.ndarray, frequency: np.ndarray) -> np.ndarray:
    """What to add to (topics, vocabulary) logits, for an even mix of topics to match the text."""
    bias = np.log(frequency)
    for _ in range(_BALANCING_ROUNDS):
        bias = bias + np.log(frequency / frequency.sum() / softmax(logits + bias, axis=1).mean(0))
    return np.asarray(bias - bias.mean())
