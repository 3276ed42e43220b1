"""Pairs as token ids, and their batches."""

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count, islice
from typing import Self

import numpy as np

from domainmt.corpus.pair import Pair
from domainmt.models.batches import by_length
from domainmt.models.codec import Codec
from domainmt.translation.masking import Masker

_CHUNK = 4096


@dataclass(frozen=True)
class Examples:
    """All tokens in one array, at four bytes each, so that millions of pairs fit in memory."""

    tokens: np.ndarray
    bounds: np.ndarray  # (examples, 3): where the source starts, the target starts, and it ends
    rows: np.ndarray  # (examples,): the row of the corpus that each came from

    @classmethod
    def encode(cls, pairs: Iterable[Pair], codec: Codec) -> Self:
        """Mask as translation does. Pairs that cannot be masked or are too long are left out."""
        masker = Masker(codec.knows, codec.writes)
        masked = ((row, masker.mask_pair(pair.src, pair.tgt)) for row, pair in enumerate(pairs))
        usable = ((row, *sides) for row, sides in masked if sides)
        target_room = codec.max_length - len(codec.framing.decoder_start) + 1
        tokens, bounds, rows = array("i"), array("q"), array("q")
        while chunk := list(islice(usable, _CHUNK)):
            numbers, sources, targets = zip(*chunk, strict=True)
            encoded = zip(codec.encode_source(sources), codec.encode_target(targets), strict=True)
            for row, (source, target) in zip(numbers, encoded, strict=True):
                if len(source) <= codec.max_length and len(target) <= target_room:
                    start = len(tokens)
                    tokens.extend(source + target)
                    bounds.extend((start, start + len(source), len(tokens)))
                    rows.append(row)
        return cls(np.asarray(tokens), np.asarray(bounds).reshape(-1, 3), np.asarray(rows))

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, wanted_rows: np.ndarray) -> Self:
        """The examples whose corpus row is true in `wanted_rows`."""
        keep = wanted_rows[self.rows]
        return replace(self, bounds=self.bounds[keep], rows=self.rows[keep])

    def sources(self, batch: np.ndarray) -> list[list[int]]:
        return [self.tokens[start:end].tolist() for start, end in self.bounds[batch, :2]]

    def targets(self, batch: np.ndarray) -> list[list[int]]:
        return [self.tokens[start:end].tolist() for start, end in self.bounds[batch, 1:]]

    def spread(self, most: int) -> Iterator[tuple[list[int], list[int]]]:
        """The sources and targets of at most so many examples, evenly spaced."""
        chosen = np.linspace(0, len(self), min(most, len(self)), endpoint=False).astype(int)
        return zip(self.sources(chosen), self.targets(chosen), strict=True)

    def target_tokens(self, batch: np.ndarray) -> int:
        return int(np.diff(self.bounds[batch, 1:]).sum())

    def batches(self, max_tokens: int, rng: np.random.Generator | None = None) -> list[np.ndarray]:
        """Batches in which neither side exceeds `max_tokens`, shuffled if there is an `rng`."""
        source, target = np.diff(self.bounds).T
        longer = np.maximum(source, target)
        ties = rng.permutation(len(self)) if rng else np.arange(len(self))
        batches = by_length(longer, max_tokens, np.lexsort((ties, source + target, longer)))
        return [batches[index] for index in rng.permutation(len(batches))] if rng else batches

    def endless_batches(self, max_tokens: int, seed: int) -> Iterator[np.ndarray]:
        for epoch in count():
            yield from self.batches(max_tokens, np.random.default_rng([seed, epoch]))
