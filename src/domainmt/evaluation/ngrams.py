"""Clipped n-gram matches between lines and their references, for many lines at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

_BITS = 32  # of a key, for the last symbol. The rest numbers the n-gram before it.
_END, _REFERENCE_END = 2**_BITS - 1, 2**_BITS - 2  # these differ, so no match crosses a line's end


@dataclass(frozen=True)
class Lines:
    """Characters or words, as numbers."""

    symbols: np.ndarray  # of all lines, end to end
    lengths: np.ndarray  # (lines,)

    @classmethod
    def of_characters(cls, lines: Sequence[str]) -> Self:
        symbols = np.frombuffer("".join(lines).encode("utf-32-le", "surrogatepass"), "<u4")
        return cls(symbols, np.fromiter(map(len, lines), np.int64, len(lines)))

    def totals(self, orders: int) -> np.ndarray:
        """(lines, orders): how many n-grams each line has."""
        return np.asarray((self.lengths[:, None] - np.arange(orders)).clip(0))

    def ended(self, end: int, orders: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The symbols with `end` after each line, and the place and line of each real one."""
        lines = np.repeat(np.arange(len(self.lengths)), self.lengths)
        places = np.arange(len(lines)) + lines
        symbols = np.full(len(lines) + len(self.lengths) + orders, end, np.int64)
        symbols[places] = self.symbols
        return symbols, places, lines


class References:
    """Each line's n-grams, as a trie: an n-gram's key is its prefix's number and its last symbol.

    The empty prefix is numbered by its line, so that lines share nothing.
    """

    def __init__(self, references: Lines, orders: int) -> None:
        self.lines, self.orders = references, orders
        self._levels: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []  # keys, counts, lines
        symbols, places, prefixes = references.ended(_REFERENCE_END, orders)
        lines = np.arange(len(references.lengths))
        for order in range(orders):
            keys, prefixes, counts = np.unique(
                prefixes << _BITS | symbols[places + order], return_inverse=True, return_counts=True
            )
            lines = lines[keys >> _BITS]
            self._levels.append((keys, counts, lines))

    def matches(self, outputs: Lines) -> np.ndarray:
        """(lines, orders): n-grams in both, each counted as often as the rarer side has it."""
        found = np.zeros((len(outputs.lengths), self.orders), np.int64)
        if not len(self.lines.symbols):
            return found
        symbols, places, prefixes = outputs.ended(_END, self.orders)
        for order, (keys, counts, lines) in enumerate(self._levels):
            wanted = prefixes << _BITS | symbols[places + order]
            nearest = np.searchsorted(keys[:-1], wanted)
            matched = keys[nearest] == wanted
            places, prefixes = places[matched], nearest[matched]
            clipped = np.minimum(np.bincount(prefixes, minlength=len(keys)), counts)
            found[:, order] = np.bincount(lines, clipped, len(found))
        return found
