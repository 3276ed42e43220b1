"""A fitted topic model, as it is stored."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file

from domainmt.models.loading import read_tensors
from domainmt.storage import atomic, read_metadata, write_metadata

_FORMAT = 1
_METADATA = "topics.json"
_WEIGHTS = "topics.safetensors"
_ARRAYS = ("tokens", "rho", "alpha")


@dataclass(frozen=True)
class Topic:
    words: list[str]  # its likeliest subwords, as the tokenizer spells them
    share: float  # of the text, from 0 to 1
    coherence: float


@dataclass(frozen=True)
class Summary:
    """What was learnt, and how well. It is read without the weights."""

    topics: list[Topic]  # the largest first
    diversity: float
    perplexities: list[float]  # on held-out text, after each epoch; the lowest one's model is kept
    passages: int
    vocabulary: int

    @property
    def coherence(self) -> float:
        return sum(topic.coherence for topic in self.topics) / len(self.topics)

    @property
    def collapsed(self) -> bool:
        """Whether the topics have under a fifth of the distinct top words that they could have."""
        listed = [word for topic in self.topics for word in topic.words]
        return 5 * len(set(listed)) < min(len(listed), self.vocabulary)

    @classmethod
    def load(cls, folder: Path) -> Self:
        fields = read_metadata(folder / _METADATA, _FORMAT)["summary"]
        return cls(**fields | {"topics": [Topic(**topic) for topic in fields["topics"]]})


@dataclass(frozen=True)
class TopicModel:
    tokens: np.ndarray  # (vocabulary,): the backbone's ids of the subwords that the topics are over
    rho: np.ndarray  # (vocabulary, dimensions)
    alpha: np.ndarray  # (topics, dimensions)
    size: int  # of the backbone's vocabulary
    summary: Summary

    def table(self, size: int | None = None) -> np.ndarray:
        """(size, dimensions): each token's topic vector, or zeros if it has none.

        A model may have more embeddings than its tokenizer has tokens; `size` is then the model's.
        """
        table = np.zeros((size or self.size, self.rho.shape[1]), np.float32)
        table[self.tokens] = self.rho
        return table

    def beta(self) -> np.ndarray:
        """(topics, vocabulary): each topic's distribution over `tokens`."""
        logits = self.alpha @ self.rho.T
        weights = np.exp(logits - logits.max(1, keepdims=True))
        return np.asarray(weights / weights.sum(1, keepdims=True))

    def save(self, folder: Path) -> None:
        with atomic(folder) as scratch:
            fields = {"size": self.size, "summary": asdict(self.summary)}
            write_metadata(scratch / _METADATA, _FORMAT, fields)
            arrays = {name: np.ascontiguousarray(getattr(self, name)) for name in _ARRAYS}
            save_file(arrays, scratch / _WEIGHTS)

    @classmethod
    def load(cls, folder: Path) -> Self:
        arrays = read_tensors(load_file, folder / _WEIGHTS)
        size = read_metadata(folder / _METADATA, _FORMAT)["size"]
        return cls(**arrays, size=size, summary=Summary.load(folder))
