"""64-bit hashes that are the same on every machine. A change here moves text between parts."""

from collections.abc import Iterable
from hashlib import blake2b
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from domainmt.corpus.characters import LETTER, Characters


def hash_texts(texts: pa.Array) -> np.ndarray:
    """Equal for texts that differ only in outer space or in how accents are composed."""
    trimmed = pc.utf8_trim_whitespace(texts.fill_null("")).to_pylist()
    return _digests(normalize("NFC", text).encode() for text in trimmed)


def hash_letters(texts: Characters) -> np.ndarray:
    """Equal for texts that differ only in case, digits, punctuation, spacing or tags."""
    kept = texts.kinds == LETTER
    codes = texts.codes.copy()
    ends = np.append(texts.starts[1:], len(codes)) - 1
    kept[ends], codes[ends] = True, ord("\n")
    letters = codes[kept].tobytes().decode("utf-32-le").lower()
    return _digests(letters.encode().split(b"\n")[:-1])


def draw(hashes: np.ndarray, *salts: object) -> np.ndarray:
    """A number in [0, 1) for each hash, independent of those drawn with other salts."""
    mixed = hashes ^ _digests([repr(salts).encode()])
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):  # SplitMix64
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    return (mixed >> np.uint64(11)) / 2.0**53


def is_among(hashes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """As `np.isin`, in a fraction of its memory."""
    if not len(others):
        return np.zeros(len(hashes), bool)
    others = np.sort(others)
    return others.take(np.searchsorted(others, hashes), mode="clip") == hashes


def _digests(values: Iterable[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join([blake2b(v, digest_size=8).digest() for v in values]), "<u8")
