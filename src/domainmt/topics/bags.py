"""Documents as bags of subwords. They are kept on disk, and read a sparse batch at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from domainmt.errors import InputError
from domainmt.models.codec import Codec
from domainmt.progress import progress
from domainmt.storage import naming_full_disk
from domainmt.text.markup import find_markup, gaps
from domainmt.topics.settings import TopicSettings
from domainmt.topics.text import Document

_SENTENCES_AT_ONCE = 2000
_PASSAGES_AT_ONCE = 4096
_MOST_STOP_WORDS = 0.02  # of the vocabulary: in a small one, even the commonest words have a topic
_FEWEST_PASSAGES = 10


@dataclass(frozen=True)
class Bags:
    ids: np.ndarray  # the backbone's tokens, passage after passage, mapped from a file
    spans: np.ndarray  # (passages, 2): where each starts and ends in `ids`
    tokens: np.ndarray  # (vocabulary,): the token that each column counts
    words: list[str]  # those tokens, as the tokenizer spells them
    columns: np.ndarray  # (backbone's vocabulary,): each token's column, or -1

    def __len__(self) -> int:
        return len(self.spans)

    def take(self, rows: np.ndarray | slice) -> Self:
        return replace(self, spans=self.spans[rows])

    def first(self, subwords: int) -> Self:
        """The first passages, up to the one that brings them to so many subwords."""
        return self.take(slice(np.searchsorted(np.diff(self.spans).cumsum(), subwords) + 1))

    def counts(self) -> csr_array:
        """(passages, vocabulary)"""
        lengths = self.spans[:, 1] - self.spans[:, 0]
        rows = np.repeat(np.arange(len(self)), lengths)
        places = np.arange(len(rows)) + (self.spans[:, 1] - lengths.cumsum())[rows]
        columns = self.columns[self.ids[places]]
        rows, columns = rows[columns >= 0], columns[columns >= 0]
        ones = np.ones(len(rows), np.float32)
        return csr_array((ones, (rows, columns)), shape=(len(self), len(self.tokens)))

    def batches(self, size: int = _PASSAGES_AT_ONCE) -> Iterator[csr_array]:
        for first in range(0, len(self), size):
            yield self.take(slice(first, first + size)).counts()

    def halves(self) -> tuple[Self, Self]:
        """The first and the second half of each passage."""
        starts, ends = self.spans.T
        middles = (starts + ends) // 2
        return (
            replace(self, spans=np.stack([starts, middles], 1)),
            replace(self, spans=np.stack([middles, ends], 1)),
        )


def write_bags(
    documents: Iterable[Document], codec: Codec, settings: TopicSettings, file: Path
) -> Bags:
    """Read the documents once. The bags need `file` for as long as they are used."""
    spelling = {token: piece for piece, token in codec.tokenizer.get_vocab().items()}
    spread = np.zeros(max(spelling) + 1, np.int64)  # how many passages have each token

    def lengths() -> Iterator[int]:
        with naming_full_disk(file), file.open("wb") as stream:
            for passage in _passages(documents, codec, settings.passage):
                spread[passage] += 1  # NumPy adds once, however often an index is repeated
                stream.write(passage.tobytes())
                yield len(passage)

    edges = np.fromiter(chain([0], lengths()), np.int64).cumsum()
    special = set(codec.tokenizer.all_special_ids)
    usable = [
        token
        for token in np.flatnonzero(spread >= settings.min_passages).tolist()
        if token not in special and any(map(str.isalpha, spelling[token]))
    ]
    usable.sort(key=lambda token: -spread[token])
    tokens = sorted(usable[min(settings.stop_words, int(len(usable) * _MOST_STOP_WORDS)) :])
    if len(tokens) < settings.k:
        raise InputError(
            f"only {len(tokens):,} subwords are in {settings.min_passages} or more passages of the "
            f"text, which is too few for {settings.k} topics",
            "Give more text, or lower topics.k or topics.min_passages.",
        )
    columns = np.full(len(spread), -1, np.int32)
    columns[tokens] = np.arange(len(tokens))
    spans = np.stack([edges[:-1], edges[1:]], 1)
    words = [spelling[token] for token in tokens]
    bags = Bags(np.memmap(file, np.int32, "r"), spans, np.array(tokens), words, columns)
    # One subword alone says nothing of which ones go together.
    bags = bags.take(np.concatenate([counts.sum(1) > 1 for counts in bags.batches()]))
    if len(bags) < (needed := max(_FEWEST_PASSAGES, 2 * settings.k)):
        raise InputError(
            f"the text has {len(bags):,} passages, and {settings.k} topics need {needed}",
            "Give more text, or lower topics.k or topics.passage.",
        )
    return bags


def _passages(documents: Iterable[Document], codec: Codec, longest: int) -> Iterator[np.ndarray]:
    """Each document's tokens, in equal parts of at most `longest`."""
    for group in _groups(progress("reading", "documents", documents)):
        rows = iter(codec.pieces([_prose(text) for document in group for text in document]))
        for document in group:
            ids = np.fromiter(chain.from_iterable(islice(rows, len(document))), np.int32)
            if len(ids):
                yield from np.array_split(ids, -(-len(ids) // longest))


def _groups(documents: Iterable[Document]) -> Iterator[list[Document]]:
    group, sentences = [], 0
    for document in documents:
        group.append(document)
        sentences += len(document)
        if sentences >= _SENTENCES_AT_ONCE:
            yield group
            group, sentences = [], 0
    yield group


def _prose(text: str) -> str:
    return " ".join(text[start:end] for start, end in gaps(text, find_markup(text)))
