from math import log

import numpy as np
import pytest
from scipy.sparse import csr_array

from domainmt.topics.quality import coherence, diversity, top_words


def test_coherence_is_the_mean_npmi_of_a_topics_pairs_however_the_batches_fall():
    counts = csr_array([[2, 1, 0, 1, 1], [1, 3, 0, 1, 1], [1, 0, 1, 1, 1], [0, 0, 1, 1, 1]])
    top = np.array([[0, 1, 2], [3, 4, 0]])
    # Words 0 and 1 meet in two passages of four, 0 and 2 in one, and 1 and 2 never.
    first = log(2 / 4 / (3 / 4 * 2 / 4)) / log(2) + log(1 / 4 / (3 / 4 * 2 / 4)) / log(4) - 1
    # Words 3 and 4 are never apart, and say nothing about word 0.
    second = 1 + 0 + 0

    assert coherence(top, [counts[:1], counts[1:]]) == pytest.approx([first / 3, second / 3])


def test_diversity_counts_the_distinct_words_among_each_topics_first_25():
    beta = np.stack([np.arange(40), -np.arange(40)])
    assert top_words(beta)[:, 0].tolist() == [39, 0]
    assert diversity(top_words(beta)) == 40 / 50
