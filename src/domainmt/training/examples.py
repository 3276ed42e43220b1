"""Pairs as token ids, and their batches."""

import io
import mmap
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import count, islice
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np

from domainmt.compute.batches import by_length
from domainmt.models.codec import Codec
from domainmt.storage import atomic
from domainmt.text.masking import Masker
from domainmt.text.pair import Pair

_CHUNK = 4096
_TYPES = {"tokens": np.int32, "bounds": np.int64, "rows": np.int64}


@dataclass(frozen=True)
class Examples:
    """All tokens in one array, at four bytes each."""

    tokens: np.ndarray
    bounds: np.ndarray  # (examples, 3): where the source starts, the target starts, and it ends
    rows: np.ndarray  # (examples,): the row of the corpus that each came from

    @classmethod
    def encode(cls, pairs: Iterable[Pair], codec: Codec, folder: Path | None = None) -> Self:
        """Mask as translation does. Pairs that cannot be masked or are too long are left out.

        With a `folder` the arrays are memory-mapped from it, and are made only if it is absent.
        """
        if folder is None:
            buffers = [io.BytesIO() for _ in _TYPES]
            _write(pairs, codec, buffers)
            tokens, bounds, rows = map(
                np.frombuffer, (buffer.getbuffer() for buffer in buffers), _TYPES.values()
            )
        else:
            if not folder.exists():
                with atomic(folder) as scratch, ExitStack() as stack:
                    scratch.mkdir()
                    files = [stack.enter_context((scratch / name).open("wb")) for name in _TYPES]
                    _write(pairs, codec, files)
            tokens, bounds, rows = (_mapped(folder / name) for name in _TYPES)
        return cls(tokens, bounds.reshape(-1, 3), rows)

    def __getstate__(self) -> dict[str, Any]:
        """A worker is sent the name of the tokens' file, and maps it too."""
        if isinstance(self.tokens, np.memmap) and isinstance(self.tokens.base, mmap.mmap):
            return vars(self) | {"tokens": self.tokens.filename}
        return vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if not isinstance(self.tokens, np.ndarray):
            vars(self)["tokens"] = _mapped(Path(state["tokens"]))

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

    def at_most(self, size: int) -> Self:
        """So many of the examples, evenly spaced."""
        keep = np.linspace(0, len(self), min(size, len(self)), endpoint=False).astype(int)
        return replace(self, bounds=self.bounds[keep], rows=self.rows[keep])

    def pairs(self) -> Iterator[tuple[list[int], list[int]]]:
        every = np.arange(len(self))
        return zip(self.sources(every), self.targets(every), strict=True)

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


def _write(pairs: Iterable[Pair], codec: Codec, files: Sequence[BinaryIO]) -> None:
    """Tokens, bounds and rows, each to its file."""
    masker = Masker.of(codec)
    masked = ((row, masker.mask_pair(pair.src, pair.tgt)) for row, pair in enumerate(pairs))
    usable = ((row, *sides) for row, sides in masked if sides)
    target_room = codec.max_length - len(codec.framing.decoder_start) + 1
    end = 0
    while chunk := list(islice(usable, _CHUNK)):
        tokens, bounds, rows = array("i"), array("q"), array("q")
        numbers, sources, targets = zip(*chunk, strict=True)
        encoded = zip(codec.encode_source(sources), codec.encode_target(targets), strict=True)
        for row, (source, target) in zip(numbers, encoded, strict=True):
            if len(source) <= codec.max_length and len(target) <= target_room:
                start, end = end, end + len(source) + len(target)
                tokens.extend(source + target)
                bounds.extend((start, start + len(source), end))
                rows.append(row)
        for file, values in zip(files, (tokens, bounds, rows), strict=True):
            file.write(values)


def _mapped(file: Path) -> np.ndarray:
    kind = _TYPES[file.name]
    return np.memmap(file, kind, "r") if file.stat().st_size else np.empty(0, kind)
