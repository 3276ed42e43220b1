"""A column of texts as one array of characters, so that millions can be measured quickly."""

import sys
import unicodedata
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

OTHER, SPACE, LETTER = range(3)

_INLINE_TAG = r"</?[a-z]+[0-9]+/?>"  # as the TMX and XLIFF readers write them: <g1>, </g1>, <x2/>


@dataclass(frozen=True)
class Characters:
    """The texts end to end, without inline tags, and with a space after each."""

    codes: np.ndarray  # (characters,) code points
    kinds: np.ndarray  # (characters,) OTHER, SPACE or LETTER
    starts: np.ndarray  # (texts,) where each text begins

    @classmethod
    def of(cls, texts: pa.Array) -> Self:
        """Take apart a column that has at least one row."""
        untagged = pc.replace_substring_regex(texts.fill_null(""), _INLINE_TAG, "")
        joined = " ".join([*untagged.to_pylist(), ""])
        codes = np.frombuffer(joined.encode("utf-32-le"), "<u4")
        lengths = pc.utf8_length(untagged).to_numpy() + 1
        return cls(codes, _kinds().take(codes), np.cumsum(lengths) - lengths)

    def sum(self, values: np.ndarray) -> np.ndarray:
        """Each text's total of a value that is given for every character."""
        return np.add.reduceat(values, self.starts, dtype=np.result_type(values, np.int32))


@cache
def _kinds() -> np.ndarray:
    """The kind of every code point. Marks and joiners are letters: Hindi is half marks."""
    by_category = {"L": LETTER, "M": LETTER, "Z": SPACE}
    kinds = np.full(sys.maxunicode + 1, OTHER, np.uint8)
    assigned = map(unicodedata.category, map(chr, range(0x33000)))
    kinds[:0x33000] = [by_category.get(category[0], OTHER) for category in assigned]
    kinds[list(map(ord, "\t\n\v\f\r\x85\u200b\ufeff"))] = SPACE
    kinds[list(map(ord, "\u200c\u200d"))] = LETTER
    return kinds
