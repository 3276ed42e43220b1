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
    from sklearn.feature_extraction.text import CountVectorizer

    counter = CountVectorizer(
        tokenizer=_TOKEN.findall, token_pattern=None, binary=True, dtype=np.float32
    )
    found = sparse.csr_array(counter.fit_transform(texts))
    return found[:, np.flatnonzero(found.sum(0) > 1)]


def word_scores(bags: sparse.csr_array, members: np.ndarray, k: int) -> np.ndarray:
    """(texts, k): naive Bayes' log-likelihoods. A text's own words are left out of the counts."""
    inside = membership(members, k)
    counts = (inside @ bags).toarray().T  # (words, k)
    totals = counts.sum(0) + 1
    prior = totals / totals.sum()  # so that an unseen word favours no cluster
    others, own = (np.log((seen + prior) / totals) for seen in (counts, (counts - 1).clip(0)))
    return np.asarray(bags @ others + inside.T.toarray() * (bags @ (own - others)))
