"""Which part each document goes to, and which rows fit under a cap."""

from dataclasses import dataclass, field

import numpy as np

from domainmt.corpus.hashing import draw
from domainmt.errors import InputError

PARTS = ("train", "dev", "test")
GENERAL = ("general_dev", "general_test")  # text of no domain, which only the user can give


@dataclass(frozen=True)
class Splitting:
    """The shares of documents that are held out, and the most pairs that each part may have."""

    dev_share: float = field(default=0.05, metadata={"ge": 0, "lt": 1})
    test_share: float = field(default=0.05, metadata={"ge": 0, "lt": 1})
    max_train: int | None = field(default=None, metadata={"ge": 1})
    max_dev: int | None = field(default=None, metadata={"ge": 1})
    max_test: int | None = field(default=None, metadata={"ge": 1})
    quotas: bool = False  # a cap is then the least that each label gets, in whole documents
    seed: int = field(default=0, metadata={"ge": 0})
    keep: bool = False  # the last run's parts stay, and new pairs reach only the memory

    def __post_init__(self) -> None:
        if self.dev_share + self.test_share >= 1:
            shares = f"dev_share ({self.dev_share}) and test_share ({self.test_share})"
            raise InputError(f"{shares} leave nothing to train on", "Make their sum less than 1.")

    @property
    def shares(self) -> dict[str, float]:
        return {"dev": self.dev_share, "test": self.test_share}

    @property
    def caps(self) -> dict[str, int | None]:
        return {"train": self.max_train, "dev": self.max_dev, "test": self.max_test}


def hold_out(documents: np.ndarray, splitting: Splitting) -> dict[str, np.ndarray]:
    """Whether each row is for dev, and for test, given the hash of its document.

    The two take opposite ends of the range, so that changing one's share leaves the other alone.
    """
    lot = draw(documents, "part", splitting.seed)
    return {"dev": lot >= 1 - splitting.dev_share, "test": lot < splitting.test_share}


def cut_passages(documents: np.ndarray, sources: np.ndarray, length: int) -> np.ndarray:
    """The first row of each row's passage, if longer documents are cut about every `length` rows.

    The text decides where a passage begins, so that a new row moves no other passage's bounds.
    """
    place, size = _places(documents)
    begins = (place == 0) | ((size > length) & (draw(sources, "passage") < 1 / length))
    order = np.argsort(documents, kind="stable")
    first = np.empty(len(documents), np.int64)
    first[order] = order[np.maximum.accumulate(np.arange(len(order)) * begins[order])]
    return first


def effective_count(documents: np.ndarray) -> float:
    """The number of documents, where small ones beside a large one count for little."""
    sizes = np.unique(documents, return_counts=True)[1].astype(float)
    return float(sizes.sum() ** 2 / max(sizes @ sizes, 1))


def over_cap(documents: np.ndarray, cap: int, seed: int) -> np.ndarray:
    """Whether each row must go for `cap` rows to remain, given the hash of its document.

    Documents are drawn whole, and the last one is cut to fit. One that would fill much of the cap
    is drawn in passages, so that it gets about its share instead of everything or nothing.
    """
    longest = max(cap // 20, min(cap // 4, 20), 1)
    place, size = _places(documents)
    passage = np.where(size > longest, place // max(cap // 100, 1), 0).astype(np.uint64)
    order = np.argsort(draw(documents + passage, "cap", seed), kind="stable")
    over = np.ones(len(documents), bool)
    over[order[:cap]] = False
    return over


def past_quota(documents: np.ndarray, labels: np.ndarray, quota: int, seed: int) -> np.ndarray:
    """Whether each row must go, when each label takes whole documents until it has `quota` rows."""
    order = np.argsort(draw(documents, "cap", seed), kind="stable")
    order = order[np.argsort(labels[order], kind="stable")]
    documents, labels, rank = documents[order], labels[order], np.arange(len(order))
    new_label = np.r_[True, labels[1:] != labels[:-1]][: len(order)]
    new_document = new_label | (documents != np.roll(documents, 1))
    label_start, document_start = (
        np.maximum.accumulate(rank * new) for new in (new_label, new_document)
    )
    past = np.empty(len(order), bool)
    past[order] = document_start - label_start >= quota
    return past


def _places(documents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's place in its document, and that document's size."""
    order = np.argsort(documents, kind="stable")
    _, starts, sizes = np.unique(documents[order], return_index=True, return_counts=True)
    place, size = np.empty((2, len(documents)), np.int32)
    place[order] = np.arange(len(documents)) - np.repeat(starts, sizes)
    size[order] = np.repeat(sizes, sizes)
    return place, size
