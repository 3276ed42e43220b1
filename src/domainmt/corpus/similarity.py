"""Near-duplicates: held-out source texts that train has too, give or take one word.

Words are runs of letters, so case, digits, punctuation and tags play no part, and neither does
their order. A text's key is the sum of its words' hashes. Subtracting each word in turn gives
further keys, and two texts that share any key are at most one word apart.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from domainmt.corpus.characters import LETTER, Characters
from domainmt.corpus.hashing import is_among, mix
from domainmt.corpus.table import BATCH_ROWS, count_rows, read_batches
from domainmt.progress import progress
from domainmt.text.pair import Pair

_MIN_WORDS = 5  # in a shorter text, one word is too much of it to overlook
_MIN_CHARACTERS = 15
_SENTENCE_END = re.compile(r"[.!?]\s|[。！？]")
_KANA_AND_HAN = 0x3040, 0x9FFF  # each of these characters stands for a word


def find_near_duplicates(train: Path, held_out: Sequence[Path]) -> list[np.ndarray]:
    """For each held-out table, whether each of its rows has a near-duplicate in `train`."""
    wanted = _sorted_keys(held_out)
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

    def marked(path: Path) -> Iterator[np.ndarray]:
        for keys, rows in _table_keys(path):
            yield np.bincount(rows, found[np.searchsorted(wanted, keys)]) > 0

    return [np.concatenate([np.empty(0, bool), *marked(path)]) for path in held_out]


def without_near_duplicates(pairs: Iterable[Pair], held_out: Sequence[Path]) -> Iterator[Pair]:
    """The pairs whose source is no near-duplicate of a held-out one, and has no such sentence."""
    wanted, stream = _sorted_keys(held_out), iter(pairs)
    while batch := list(islice(stream, BATCH_ROWS)):
        texts = [(row, pair.src) for row, pair in enumerate(batch)]
        texts += [(row, sentence) for row, text in texts for sentence in _sentences(text)]
        owners, sources = zip(*texts, strict=True)
        keys, places = _keys(pa.array(sources))
        taken = set(np.take(owners, places[is_among(keys, wanted)]).tolist())
        yield from (pair for row, pair in enumerate(batch) if row not in taken)


def _sentences(text: str) -> list[str]:
    """Those of a paragraph that are too long to recur by chance."""
    pieces = _SENTENCE_END.split(text)
    return [piece for piece in pieces if len(piece) >= _MIN_CHARACTERS] if len(pieces) > 1 else []


def _sorted_keys(tables: Sequence[Path]) -> np.ndarray:
    batches = (keys for path in tables for keys, _ in _table_keys(path))
    return np.sort(np.concatenate([np.empty(0, np.uint64), *batches]))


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
