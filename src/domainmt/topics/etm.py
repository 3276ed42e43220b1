"""The Embedded Topic Model (Dieng, Ruiz and Blei 2020), on sparse batches."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn import functional

_FLOOR = 1e-12  # under a word's probability, whose logarithm is taken
_GAIN = 3.0  # a passage's mean row is much shorter than one word's
_FIRST_LOG_VARIANCE = -2.0  # with the prior's noise, all topics would learn the same at first


@dataclass(frozen=True)
class Batch:
    """The entries of a (passages, vocabulary) table of counts that are not zero, row by row."""

    rows: Tensor
    columns: Tensor
    counts: Tensor
    starts: Tensor  # (passages,): each row's first entry
    lengths: Tensor  # (passages,): each row's sum

    @classmethod
    def of(cls, counts: csr_array, device: torch.device) -> Self:
        rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
        columns, starts = counts.indices.astype(np.int64), counts.indptr[:-1].astype(np.int64)
        arrays = rows, columns, counts.data, starts, counts.sum(1)
        return cls(*(torch.from_numpy(array).to(device) for array in arrays))

    def times(self, table: Tensor, entries: Tensor) -> Tensor:
        """The batch, with `entries` for its counts, times a (vocabulary, width) table."""
        return functional.embedding_bag(
            self.columns, table, self.starts, mode="sum", per_sample_weights=entries
        )


class ETM(nn.Module):
    def __init__(self, rho: np.ndarray, alpha: np.ndarray, hidden: int) -> None:
        super().__init__()
        self.rho = nn.Parameter(torch.tensor(rho, dtype=torch.float32))  # (vocabulary, dimensions)
        self.alpha = nn.Parameter(torch.tensor(alpha, dtype=torch.float32))  # (topics, dimensions)
        # The encoder's first layer, of which a passage reads only its own words' rows. Words with
        # like embeddings start alike, so that what is learnt of one holds for the others.
        mixing = _GAIN * torch.randn(rho.shape[1], hidden)
        self.words = nn.Parameter(functional.normalize(self.rho.detach(), dim=1) @ mixing)
        self.bias = nn.Parameter(torch.zeros(hidden))
        last = nn.Linear(hidden, 2 * len(alpha))
        nn.init.constant_(last.bias[len(alpha) :], _FIRST_LOG_VARIANCE)
        self.encoder = nn.Sequential(nn.ReLU(), nn.Linear(hidden, hidden), nn.ReLU(), last)

    def posterior(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The mean and log-variance of each passage's topic logits, both (passages, topics)."""
        bags = batch.times(self.words, batch.counts / batch.lengths[batch.rows])
        mean, log_variance = self.encoder(bags + self.bias).chunk(2, 1)
        return mean, log_variance

    def theta(self, batch: Batch) -> Tensor:
        """(passages, topics): each passage's mix of topics."""
        return self.posterior(batch)[0].softmax(1)

    def beta(self) -> Tensor:
        """(topics, vocabulary): each topic's distribution over words."""
        return (self.alpha @ self.rho.T).softmax(1)

    def log_likelihood(self, theta: Tensor, batch: Batch) -> Tensor:
        """Of all the words in a batch, without the (passages, vocabulary) table of theta beta."""
        by_word = self.beta().T.contiguous()
        with torch.no_grad():
            terms = theta.index_select(0, batch.rows).mul_(by_word.index_select(0, batch.columns))
            probabilities = terms.sum(1) + _FLOOR
        # The gradient of count * log(p) is that of p, weighted by count / p: a sparse product.
        tangent = (theta * batch.times(by_word, batch.counts / probabilities)).sum()
        return batch.counts @ probabilities.log() + (tangent - tangent.detach())

    def loss(self, batch: Batch, noise: Tensor) -> Tensor:
        """The negative evidence lower bound of a passage. `noise` is (passages, topics), normal."""
        mean, log_variance = self.posterior(batch)
        theta = (mean + noise * (log_variance / 2).exp()).softmax(1)
        divergence = (mean**2 + log_variance.exp() - log_variance - 1).sum() / 2
        return (divergence - self.log_likelihood(theta, batch)) / len(theta)
