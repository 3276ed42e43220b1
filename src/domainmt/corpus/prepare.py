"""From the imported corpus to train, dev and test, with every row accounted for.

A first pass reduces each row to a few hashes, on which its fate is decided: a part, or the rule
that drops it. A second pass sends the text there. The text is never in memory all at once.
"""

import logging
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from domainmt.corpus.characters import Characters
from domainmt.corpus.cleaning import Cleaning, find_faults
from domainmt.corpus.grouping import open_reordering, positions_by_document
from domainmt.corpus.hashing import hash_texts, is_among
from domainmt.corpus.similarity import count_near_duplicates
from domainmt.corpus.splitting import GENERAL, PARTS, Splitting, hold_out, over_cap, past_quota
from domainmt.corpus.table import SCHEMA, count_rows, open_writer, read_batches
from domainmt.errors import InputError
from domainmt.progress import progress

log = logging.getLogger(__name__)

_RULES = ("empty", "too_long", "length_ratio", "non_alphabetic", "overlap", "cap")
_KEPT = (*PARTS, *GENERAL)
_FATES = (*_KEPT, *_RULES)


@dataclass(frozen=True)
class _Rows:
    """One entry in each array for every row: the corpus's, then those of the user's own parts."""

    fate: np.ndarray  # an index into _FATES
    source: np.ndarray  # hash of the source text
    document: np.ndarray  # hash of the document id, or else of the source text
    has_id: np.ndarray

    def having(self, fate: str) -> np.ndarray:
        return np.flatnonzero(self.fate == _FATES.index(fate))

    def send(self, rows: np.ndarray, fate: str) -> None:
        self.fate[rows] = _FATES.index(fate)


def prepare(
    corpus: Path,
    out: Path,
    src: str,
    tgt: str,
    cleaning: Cleaning,
    splitting: Splitting,
    **own: Path,
) -> dict[str, Any]:
    """Write a `.parquet` in `out` for each part and for what is dropped, and return their counts.

    `own` has the user's tables for dev, test, general_dev and general_test. They are kept whole:
    neither cleaned nor capped. A general part that is not given is empty.
    """
    tables = {"train": corpus, **own}
    for part, path in tables.items():
        if not count_rows(path):
            what = f"the {part} set" if part in own else "the corpus"
            raise InputError(f"{what} is empty", "Give files that hold translations.", file=path)

    rows = _survey(tables, (src, tgt), cleaning)
    _split(rows, splitting, own)
    _drop_overlap(rows, own)
    caps = {part: cap for part, cap in splitting.caps.items() if cap and part not in own}
    if splitting.quotas:
        _fill_quotas(rows, corpus, caps, splitting.seed)
    else:
        for part, cap in caps.items():
            if len(members := rows.having(part)) > cap:
                rows.send(members[over_cap(rows.document[members], cap, splitting.seed)], "cap")

    counts = _count(rows)
    _check_parts(counts, splitting)
    _write(rows, tables, out)
    del rows  # the count below needs the memory
    train, *held_out = (out / f"{part}.parquet" for part in PARTS)
    near = count_near_duplicates(train, held_out)
    return {**counts, "near_duplicates": dict(zip(PARTS[1:], near, strict=True))}


def _batches(tables: dict[str, Path], title: str) -> Iterator[tuple[str, pa.RecordBatch]]:
    with progress(title, "pairs", total=sum(map(count_rows, tables.values()))) as bar:
        for part, path in tables.items():
            for batch in read_batches(path):
                yield part, batch
                bar.update(len(batch))


def _survey(tables: dict[str, Path], languages: tuple[str, str], cleaning: Cleaning) -> _Rows:
    """Hash every row, and apply the cleaning rules to those of the corpus."""
    total, start = sum(map(count_rows, tables.values())), 0
    source, document = np.empty((2, total), np.uint64)
    rows = _Rows(np.empty(total, np.uint8), source, document, np.empty(total, bool))
    for part, batch in _batches(tables, "cleaning"):
        span, start = slice(start, start + len(batch)), start + len(batch)
        rows.fate[span] = _FATES.index(part)
        if part == "train":
            sides = Characters.of(batch["src"]), Characters.of(batch["tgt"])
            for rule, broken in reversed(find_faults(*sides, languages, cleaning).items()):
                rows.fate[span][broken] = _FATES.index(rule)  # the first rule is written last

        ids = batch["doc"].fill_null("").dictionary_encode()
        rows.has_id[span] = np.asarray(ids.dictionary.to_pylist(), bool)[ids.indices]
        source[span] = hash_texts(batch["src"])
        by_id = hash_texts(ids.dictionary)[ids.indices]
        document[span] = np.where(rows.has_id[span], by_id, source[span])
    return rows


def _split(rows: _Rows, splitting: Splitting, own: dict[str, Path]) -> None:
    clean = rows.having("train")
    for part, chosen in hold_out(rows.document[clean], splitting).items():
        if part not in own:
            rows.send(clean[chosen], part)


def _drop_overlap(rows: _Rows, own: dict[str, Path]) -> None:
    """Leave each source text in one part: the user's own if it is there, or else the earliest."""
    ranked = [*own, *(part for part in PARTS if part not in own)]
    for rank in range(len(own), len(ranked)):
        members = rows.having(ranked[rank])
        for earlier in ranked[:rank]:
            taken = rows.source[rows.having(earlier)]
            rows.send(members[is_among(rows.source[members], taken)], "overlap")


def _fill_quotas(rows: _Rows, corpus: Path, quotas: dict[str, int], seed: int) -> None:
    numbers: dict[str, int] = {}
    batches = []
    for batch in read_batches(corpus, ["label"]):
        encoded = batch["label"].fill_null("").dictionary_encode()
        own = [numbers.setdefault(label, len(numbers)) for label in encoded.dictionary.to_pylist()]
        batches.append(np.array(own, np.int32)[encoded.indices])
    labels = np.concatenate(batches)
    for part, quota in quotas.items():
        members = rows.having(part)
        rows.send(members[past_quota(rows.document[members], labels[members], quota, seed)], "cap")
        sizes = zip(numbers, np.bincount(labels[members], minlength=len(numbers)), strict=True)
        if short := [f"{label or 'no label'} ({size:,})" for label, size in sizes if size < quota]:
            listed = ", ".join(short[:10]) + ", and more" * (len(short) > 10)
            log.warning("In %s, these have fewer than %s pairs: %s.", part, f"{quota:,}", listed)


def _count(rows: _Rows) -> dict[str, Any]:
    parts = {part: rows.having(part) for part in _KEPT}
    return {
        "read": len(rows.fate),
        "kept": sum(map(len, parts.values())),
        "dropped": {rule: len(rows.having(rule)) for rule in _RULES},
        "parts": {
            part: {"pairs": len(members), "documents": _count_documents(rows, members)}
            for part, members in parts.items()
            if part in PARTS or len(members)
        },
    }


def _count_documents(rows: _Rows, members: np.ndarray) -> int:
    with_id = members[rows.has_id[members]]
    return len(np.unique(rows.document[with_id])) + len(members) - len(with_id)


def _check_parts(counts: dict[str, Any], splitting: Splitting) -> None:
    empty = [part for part in PARTS if not counts["parts"][part]["pairs"]]
    if not empty:
        return
    part = empty[0]
    dropped = ", ".join(f"{n:,} {rule}" for rule, n in counts["dropped"].items() if n) or "none"
    documents = sum(figures["documents"] for figures in counts["parts"].values())
    cause = (
        f"no pairs are left for {part}: of {counts['read']:,} read, the other parts have "
        f"{counts['kept']:,} in {documents:,} documents (dropped: {dropped})"
    )
    if part == "train":
        raise InputError(cause, "Add data, loosen the cleaning rules, or hold out less.")
    share = f"{part}_share (now {getattr(splitting, f'{part}_share')})"
    raise InputError(cause, f"Add data, raise {share}, try another seed, or give a {part} file.")


def _write(rows: _Rows, tables: dict[str, Path], out: Path) -> None:
    with ExitStack() as stack:
        writers = {}
        for part in _KEPT:
            members = rows.having(part)
            positions = positions_by_document(rows.document[members], rows.has_id[members])
            writers[part] = stack.enter_context(open_reordering(out / f"{part}.parquet", positions))
        with_rule = SCHEMA.append(pa.field("rule", pa.string()))
        dropped = stack.enter_context(open_writer(out / "dropped.parquet", with_rule))

        start = 0
        for _, batch in _batches(tables, "splitting"):
            fates, start = rows.fate[start : start + len(batch)], start + len(batch)
            for part, write in writers.items():
                if (chosen := fates == _FATES.index(part)).any():
                    write(batch.filter(chosen))
            if (chosen := fates >= len(_KEPT)).any():
                rules = pa.array(_FATES).take(fates[chosen])
                dropped.write(batch.filter(chosen).append_column("rule", rules))
