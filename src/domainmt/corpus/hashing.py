"""64-bit hashes that are the same on every machine. A change here moves text between parts."""

from collections.abc import Iterable
from hashlib import blake2b
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from domainmt.corpus.table import read_batches


def hash_texts(texts: pa.Array) -> np.ndarray:
    """Equal for texts that differ only in outer space or in how accents are composed."""
    trimmed = pc.utf8_trim_whitespace(texts.fill_null("")).to_pylist()
    return _digests(normalize("NFC", text).encode() for text in trimmed)


def hash_column(table: Path, column: str) -> np.ndarray:
    found = (hash_texts(batch[column]) for batch in read_batches(table, [column]))
    return np.concatenate([np.zeros(0, np.uint64), *found])


def hash_pairs(table: Path) -> np.ndarray:
    return np.asarray(mix(hash_column(table, "src")) ^ hash_column(table, "tgt"))


def draw(hashes: np.ndarray, *salts: object) -> np.ndarray:
    """A number in [0, 1) for each hash, independent of those drawn with other salts."""
    return (mix(hashes ^ _digests([" ".join(map(str, salts)).encode()])) >> 11) / 2.0**53


def mix(values: np.ndarray) -> np.ndarray:
    """Spread each bit of the values over all 64, as the SplitMix64 generator does."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        values = values ^ (values >> shift)
        values *= np.uint64(factor)
    return values ^ (values >> 31)


def is_among(hashes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """As `np.isin`, in a fraction of its memory."""
    if not len(others):
        return np.zeros(len(hashes), bool)
    others = np.sort(others)
    return others.take(np.searchsorted(others, hashes), mode="clip") == hashes


def _digests(values: Iterable[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join([blake2b(v, digest_size=8).digest() for v in values]), "<u8")
