"""An inverted index of texts by their words and word pairs, weighted by TF-IDF.

It knows no model, so one index serves every expert, and a million texts need no tokenizer.
"""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from itertools import pairwise
from pathlib import Path
from typing import Self
from zlib import crc32

import numpy as np
import regex

from domainmt.text.markup import UNSPACED, find_markup, gaps

_WORD = regex.compile(rf"(?V1)[\w--{UNSPACED}]++|{UNSPACED}")
_MARKER = regex.compile(r"\[\d{1,4}\]")
_ACCELERATOR = regex.compile(r"[_&~](?=\p{L})")
_MARKUP = "_"  # the word that stands for any placeholder, tag or marker
_STEM = 6  # letters; a word's start finds its other forms in most languages
_POSTINGS = 20_000  # read for one query. Commoner terms say little, and would cost the most.


def words_of(text: str) -> list[str]:
    """The same for a text as for its masked form."""
    prose = (text[start:end] for start, end in gaps(text, find_markup(text)))
    plain = _MARKER.sub(f" {_MARKUP} ", f" {_MARKUP} ".join(prose))
    return _WORD.findall(_ACCELERATOR.sub("", plain).casefold())


def terms_of(words: Sequence[str]) -> set[int]:
    stems = [word[:_STEM] for word in words]
    return {crc32(term.encode()) for term in (*stems, *map(" ".join, pairwise(stems)))}


@dataclass(frozen=True)
class Index:
    terms: np.ndarray  # sorted
    bounds: np.ndarray  # (terms + 1,): each term's part of `rows`
    rows: np.ndarray
    norms: np.ndarray  # (texts,): the length of each text's vector

    @classmethod
    def build(cls, texts: Iterable[Iterable[int]]) -> Self:
        """From each text's distinct terms."""
        postings, count = array("Q"), 0
        for count, terms in enumerate(texts, 1):
            postings.extend([term << 32 | count - 1 for term in terms])
        packed = np.frombuffer(postings, np.uint64)
        packed.sort()
        return cls._of(packed, count)

    def __add__(self, later: Self) -> Self:
        """The index of both sets of texts, with no need to read them again."""
        count = len(self.norms)
        packed = np.concatenate([self._packed(), later._packed() + np.uint64(count)])
        packed.sort(kind="stable")  # which merges two sorted runs in one pass
        return self._of(packed, count + len(later.norms))

    def _packed(self) -> np.ndarray:
        return (self.terms.astype(np.uint64) << 32).repeat(np.diff(self.bounds)) | self.rows

    @classmethod
    def _of(cls, packed: np.ndarray, count: int) -> Self:
        """From sorted postings: a term in the high half of each, and a row in the low."""
        rows, terms = packed.view("<u4").reshape(-1, 2).T
        starts = np.flatnonzero(np.append(True, terms[1:] != terms[:-1])[: len(terms)])
        bounds = np.append(starts, len(terms))
        sizes = np.diff(bounds)
        norms = np.sqrt(np.bincount(rows, _weights(sizes, count).repeat(sizes), count))
        return cls(terms[starts], bounds, rows.copy(), norms.astype(np.float32))

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        for name, values in vars(self).items():
            np.save(folder / f"{name}.npy", values)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(*(np.asarray(np.load(folder / f"{f.name}.npy", "r")) for f in fields(cls)))

    def holding(self, term: int) -> np.ndarray:
        """The rows that have a term, in order."""
        [start], [end] = self._spans([term])
        return self.rows[start:end]

    def weights(self, terms: Sequence[int]) -> np.ndarray:
        starts, ends = self._spans(terms)
        return _weights(ends - starts, len(self.norms))

    def nearest(self, terms: Sequence[int], count: int) -> tuple[np.ndarray, np.ndarray]:
        """Rows and their cosines, in no order. Of rows that tie, the later are kept."""
        starts, ends = self._spans(terms)
        weights = _weights(ends - starts, len(self.norms))
        rarest = np.argsort(ends - starts, kind="stable")
        starts = np.maximum(starts, ends - _POSTINGS)
        read = rarest[(ends - starts)[rarest].cumsum() <= _POSTINGS]
        hits = np.concatenate([self.rows[:0], *(self.rows[starts[n] : ends[n]] for n in read)])
        # Sorting values is several times as fast as finding their order, so each carries its term.
        packed = np.sort(hits.astype(np.int64) << 32 | read.repeat((ends - starts)[read]))
        firsts = np.flatnonzero(np.diff(packed >> 32, prepend=-1))
        rows, shared = packed[firsts] >> 32, weights.astype(float)[packed & 0xFFFFFFFF]
        cosines = np.add.reduceat(shared, firsts) / self.norms[rows] / np.sqrt(weights.sum())
        near = np.flatnonzero(cosines >= np.sort(cosines)[-count:].min(initial=np.inf))
        best = near[np.argsort(cosines[near], kind="stable")[-count:]]
        return rows[best], cosines[best]

    def _spans(self, terms: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        wanted = np.array(terms, self.terms.dtype)
        first, last = (self.terms.searchsorted(wanted, side) for side in ("left", "right"))
        return self.bounds[first], self.bounds[last]


def _weights(frequencies: np.ndarray, texts: int) -> np.ndarray:
    """Squared IDF, which is what a term that two texts share adds to their dot product."""
    return np.square(np.log((texts + 1) / (frequencies + 1)) + 1, dtype=np.float32)
