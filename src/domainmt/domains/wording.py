"""A second opinion on each sentence's cluster, from its words alone."""

from collections.abc import Sequence

import numpy as np
import regex
from scipy import sparse

from domainmt.domains.units import membership
from domainmt.text.markup import UNSPACED

_TOKEN = regex.compile(rf"{UNSPACED}{{1,2}}|(?:(?!{UNSPACED})\w)+|\S")


def bags_of_words(texts: Sequence[str]) -> sparse.csr_array:
    """(texts, words), with a 1 for each word or sign that a text shares with another."""
    numbers: dict[str, int] = {}
    bags = [
        sorted({numbers.setdefault(word, len(numbers)) for word in _TOKEN.findall(text.lower())})
        for text in texts
    ]
    words = np.array([word for bag in bags for word in bag], np.int64)
    ends = np.cumsum([0, *map(len, bags)])
    found = sparse.csr_array((np.ones(len(words), "f4"), words, ends), (len(texts), len(numbers)))
    return found[:, np.flatnonzero(found.sum(0) > 1)]


def word_scores(bags: sparse.csr_array, members: np.ndarray, k: int) -> np.ndarray:
    """(texts, k): naive Bayes' log-likelihoods. A text's own words are left out of the counts."""
    inside = membership(members, k)
    counts = (inside @ bags).toarray().T  # (words, k)
    totals = counts.sum(0) + 1
    prior = totals / totals.sum()  # so that an unseen word favours no cluster
    others, own = (np.log((seen + prior) / totals) for seen in (counts, (counts - 1).clip(0)))
    return np.asarray(bags @ others + inside.T.toarray() * (bags @ (own - others)))
