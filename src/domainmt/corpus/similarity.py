"""Near-duplicates: held-out source texts that train has too, give or take one word.

Words are runs of letters, so case, digits, punctuation and tags play no part, and neither does
their order. A text's key is the sum of its words' hashes. Subtracting each word in turn gives
further keys, and two texts that share any key are at most one word apart.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from domainmt.corpus.characters import LETTER, Characters
from domainmt.corpus.hashing import mix
from domainmt.corpus.table import count_rows, read_batches
from domainmt.progress import progress

_MIN_WORDS = 5  # in a shorter text, one word is too much of it to overlook
_KANA_AND_HAN = 0x3040, 0x9FFF  # each of these characters stands for a word


def count_near_duplicates(train: Path, held_out: Sequence[Path]) -> list[int]:
    """For each held-out table, how many of its rows have a near-duplicate in `train`."""
    wanted = np.concatenate([keys for path in held_out for keys, _ in _table_keys(path)])
    wanted.sort()
    # Nearly all of train's keys are not wanted. A sieve says so far faster than a search.
    sieve = np.zeros(min(16 * len(wanted), 2**28) + 1, bool)
    sieve[wanted % len(sieve)] = True
    found = np.zeros(len(wanted) + 1, bool)
    with progress("near-duplicates", "pairs", total=count_rows(train)) as bar:
        for keys, rows in _table_keys(train):
            keys = np.sort(keys[sieve.take((keys % len(sieve)).view(np.int64))])
            at = np.searchsorted(wanted, keys)
            found[at[wanted.take(at, mode="clip") == keys]] = True
            bar.update(int(rows.max()) + 1)
    return [
        sum(len(np.unique(rows[found[np.searchsorted(wanted, keys)]])) for keys, rows in batches)
        for batches in map(_table_keys, held_out)
    ]


def _table_keys(path: Path) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    return (_keys(batch["src"]) for batch in read_batches(path, ["src"]))


def _keys(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The keys of a column of texts, and the row that each belongs to."""
    words, counts = _hash_words(Characters.of(pc.utf8_lower(texts)))
    running = np.append(np.uint64(0), words.cumsum())
    totals = np.diff(running[np.append(0, counts.cumsum())])
    rows = np.repeat(np.arange(len(texts)), counts)
    long = counts[rows] >= _MIN_WORDS
    keys = np.append(totals, (totals[rows] - words)[long])
    return keys, np.append(np.arange(len(texts)), rows[long])


def _hash_words(text: Characters) -> tuple[np.ndarray, np.ndarray]:
    """The hash of every word in turn, and the number of words in each text."""
    letter = text.kinds == LETTER
    alone = (text.codes >= _KANA_AND_HAN[0]) & (text.codes <= _KANA_AND_HAN[1])
    first = letter.copy()
    first[1:] &= ~letter[:-1] | alone[1:] | alone[:-1]
    codes, starts = text.codes[letter], np.flatnonzero(first[letter])
    places = np.arange(len(codes)) - np.repeat(starts, np.diff(starts, append=len(codes)))
    weighted = _weights().take(places & 0xFF) * codes
    return mix(np.add.reduceat(weighted, starts)), text.sum(first)


@cache
def _weights() -> np.ndarray:
    """What a letter is multiplied by, for each place in a word."""
    return mix(np.arange(1, 257, dtype=np.uint64))
