"""Topic coherence and diversity, as Dieng, Ruiz and Blei (2020) define them."""

from collections.abc import Iterable

import numpy as np
from scipy.sparse import csr_array

_COHERENCE_WORDS = 10
_DIVERSITY_WORDS = 25


def top_words(beta: np.ndarray) -> np.ndarray:
    """(topics, 25): the columns of each topic's likeliest words, in order."""
    return np.argsort(-beta, axis=1, kind="stable")[:, :_DIVERSITY_WORDS]


def diversity(top: np.ndarray) -> float:
    """The share of distinct words among all topics' top words."""
    return len(np.unique(top)) / top.size


def coherence(top: np.ndarray, batches: Iterable[csr_array]) -> np.ndarray:
    """(topics,): the mean NPMI of the pairs among each topic's top 10 words, from -1 to 1.

    Two words are together if they are in one row of a batch, which is (passages, vocabulary).
    """
    top = top[:, :_COHERENCE_WORDS]
    together, passages = np.zeros((*top.shape, top.shape[1])), 0
    for counts in batches:
        present = (counts[:, top.ravel()].toarray() > 0).reshape(-1, *top.shape)
        by_topic = present.transpose(1, 0, 2).astype(np.float32)
        together += by_topic.transpose(0, 2, 1) @ by_topic
        passages += counts.shape[0]

    first, second = np.triu_indices(top.shape[1], 1)
    alone = together.diagonal(axis1=1, axis2=2) / passages
    joint = together[:, first, second] / passages
    with np.errstate(divide="ignore", invalid="ignore"):
        npmi = np.log(alone[:, first] * alone[:, second]) / np.log(joint) - 1
    return np.asarray(np.select([joint == 0, joint == 1], [-1, 1], npmi).mean(1))
