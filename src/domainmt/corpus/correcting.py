"""Reviewers' corrections, applied once the corpus is split, so that dev and test stay the same."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from domainmt.corpus.characters import Characters
from domainmt.corpus.cleaning import Cleaning, find_faults
from domainmt.corpus.splitting import GENERAL
from domainmt.corpus.table import count_rows, read_batches, read_table, write_table
from domainmt.text.pair import Pair, exact_key

# Beside the imported tables, if there are any corrections.
LEARNED, FORGOTTEN, VERSION = "learned.parquet", "forgotten.parquet", "corrections.txt"


def apply_corrections(
    imported: Path, corpus: Path, languages: tuple[str, str], cleaning: Cleaning
) -> dict[str, int]:
    """Rewrite train, `pairs` and `held_out` in the folder `corpus`, and count what changed.

    A learned pair takes the place of its source's older ones. If that source is held out, the
    pair is too, so that nothing which is scored has seen it.
    """
    if not (imported / LEARNED).exists():
        return {}
    sources = {exact_key(pair.src) for pair in read_table(imported / LEARNED)}
    forgotten = {(pair.src, pair.tgt) for pair in read_table(imported / FORGOTTEN)}

    def pairs(*names: str) -> Iterator[Pair]:
        return (pair for name in names for pair in read_table(corpus / f"{name}.parquet"))

    def among(*names: str) -> set[str]:
        return {key for pair in pairs(*names) if (key := exact_key(pair.src)) in sources}

    def rewrite(name: str, added: Sequence[Pair]) -> int:
        kept = (
            pair
            for pair in pairs(name)
            if (key := exact_key(pair.src)) not in sources
            and (key, exact_key(pair.tgt)) not in forgotten
        )
        return write_table(chain(kept, added), corpus / f"{name}.parquet")

    general, held_out = among(*GENERAL), among("dev", "test", "held_out")
    clean = _clean(imported / LEARNED, languages, cleaning)
    usable = [pair for pair in clean if exact_key(pair.src) not in general]
    train = [pair for pair in usable if exact_key(pair.src) not in held_out]
    rewrite("held_out", [pair for pair in usable if exact_key(pair.src) in held_out])
    rewrite("pairs", train)
    before = count_rows(corpus / "train.parquet")
    removed = before + len(train) - rewrite("train", train)
    return {"added": len(train), "removed": removed, "held_out": len(usable) - len(train)}


def _clean(table: Path, languages: tuple[str, str], cleaning: Cleaning) -> Iterator[Pair]:
    for batch in read_batches(table):
        sides = Characters.of(batch["src"]), Characters.of(batch["tgt"])
        faulty = np.any(list(find_faults(*sides, languages, cleaning).values()), axis=0)
        yield from (Pair(**row) for row in batch.filter(~faulty).to_pylist())
